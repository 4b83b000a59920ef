"""Prints the tables of docs/speed.md.

python -m benchmarks.serving [--mlserver PATH] [--only WORD]
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from benchmarks.serving import timing
from benchmarks.serving.bodies import N_450K, N_EPIC_V2, Array, small_json, small_table
from benchmarks.serving.model import NAME
from benchmarks.serving.servers import ONCOSERVE, running
from benchmarks.serving.timing import Timing

SERVERS = ("oncoserve", "pyarrow", "pandas", "pydantic", "MLServer")
TABLE_PEERS = ("pyarrow", "pandas")
# Four decimals, as Xena writes its matrices.
ARRAYS = {
    "450K array": (Array(), (*TABLE_PEERS, "MLServer")),
    "EPICv2 array": (Array(n_probes=N_EPIC_V2, suffixed=True), (*TABLE_PEERS, "MLServer")),
    "450K, gzipped": (Array(form="gzip"), TABLE_PEERS),
    "450K, quoted CSV": (Array(form="quoted"), TABLE_PEERS),
    "450K, CRLF": (Array(form="CRLF"), TABLE_PEERS),
    "450K, multipart": (Array(form="multipart"), TABLE_PEERS),
    "450K, JSON": (Array(form="JSON"), ("pydantic",)),
    "450K x 96 samples": (Array(n_samples=96, decimals=4), TABLE_PEERS),
    "450K with 10 times the rows": (Array(n_probes=10 * N_450K), ("pyarrow",)),
}
SMALL = {
    "Small JSON": (Array(form="JSON"), small_json, ("pydantic", "MLServer")),
    "Small table": (Array(), small_table, (*TABLE_PEERS, "MLServer")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlserver", type=Path, help="the `mlserver` of an environment of its own")
    parser.add_argument("--only", default="", metavar="WORD", help="run the rows that have it")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    mlserver = args.mlserver and args.mlserver.absolute()

    def servers(peers: Iterable[str]) -> list[str]:
        return [
            "oncoserve",
            *(p for p in peers if not args.no_peers and (mlserver or p != "MLServer")),
        ]

    _header(
        "Server CPU ms / wall ms / peak MB",
        "Body, MB",
        *SERVERS,
        "Best peer over oncoserve",
        "Floor",
    )
    idle = None
    for title, (array, peers) in ARRAYS.items():
        if args.only in title:
            bodies, times = array.bodies(), {}
            size = len(next(bodies).content) / 1e6
            for name in servers(peers):
                n = 4 if size > 100 else 50 if name == "oncoserve" else 12
                with running(name, mlserver) as server:
                    times[name] = timing.one_at_a_time(server, array, bodies, n)
            with running("digest") as server:
                floor = timing.one_at_a_time(server, array, bodies, 4 if size > 100 else 20)
            idle = times["oncoserve"].idle_megabytes
            cells = [_cell(times.get(name)) for name in SERVERS]
            _row(title, f"{size:.0f}", *cells, _ratios(times), f"{floor.cpu_ms:.0f}")
    print(f"\nIdle, oncoserve takes {idle:.0f} MB." if idle else "")

    _header("Answers a second / CPU ms each", *SERVERS, "Best peer over oncoserve")
    for title, (array, make, peers) in SMALL.items():
        if args.only in title:
            times = {}
            for name in servers(peers):
                small = [make() for _ in range(8000 if name == "oncoserve" else 3000)]
                with running(name, mlserver) as server:
                    times[name] = timing.under_load(server, array, small)
            rates = {name: f"{1e3 / t.wall_ms:,.0f} / {t.cpu_ms:.2f}" for name, t in times.items()}
            _row(title, *(rates.get(name, "") for name in SERVERS), _ratios(times))

    if args.only in "Command":
        _commands()


def _commands() -> None:
    imports = {"Import": {}, "Import, one BLAS thread": {"OPENBLAS_NUM_THREADS": "1"}}
    _header("Command: CPU ms / wall ms / peak MB", "oncoserve predict", *TABLE_PEERS, *imports)
    predict = [ONCOSERVE, "predict", "--model", NAME, "--format", "json"]
    script = [sys.executable, "-m", "benchmarks.serving.parsers"]
    for title, bodies, n in (
        ("Small table", iter(small_table, None), 21),
        ("450K array", Array().bodies(), 7),
        ("450K x 96 samples", ARRAYS["450K x 96 samples"][0].bodies(), 3),
    ):
        commands = [predict, *([*script, peer] for peer in TABLE_PEERS)]
        times = [timing.command(words, bodies, n, OPENBLAS_NUM_THREADS="1") for words in commands]
        importing = [sys.executable, "-c", "import numpy, onnxruntime"]
        floors = [
            timing.command(importing, None, n, **env) if title == "Small table" else None
            for env in imports.values()
        ]
        _row(title, *map(_cell, [*times, *floors]))


def _ratios(times: dict[str, Timing]) -> str:
    own, *peers = times.values()
    if not peers:
        return ""
    cpu, wall = min(t.cpu_ms for t in peers), min(t.wall_ms for t in peers)
    return f"**{cpu / own.cpu_ms:.1f}x** CPU, {wall / own.wall_ms:.1f}x wall"


def _cell(time: Timing | None) -> str:
    return " / ".join(f"{figure:,.0f}" for figure in time[:3]) if time else ""


def _header(*cells: str) -> None:
    print()
    _row(*cells)
    _row(*["---"] * len(cells))


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


main()
