"""Prints the tables of docs/speed.md.

python -m benchmarks.serving [--mlserver PATH] [--only WORD]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.serving import timing
from benchmarks.serving.bodies import N_450K, N_EPIC_V2, Array, small_json, small_table
from benchmarks.serving.model import NAME
from benchmarks.serving.servers import ONCOSERVE, Server, running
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
# With the requests in a turn, and the connections that share them.
UNDER_LOAD = {
    "Small JSON": (Array(form="JSON"), iter(small_json, None), ("pydantic", "MLServer"), 800, 32),
    "Small table": (Array(), iter(small_table, None), (*TABLE_PEERS, "MLServer"), 800, 32),
    "450K arrays, 8 at once": (Array(), Array().bodies(), TABLE_PEERS, 24, 8),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlserver", type=Path, help="the `mlserver` of an environment of its own")
    parser.add_argument("--only", default="", metavar="WORD", help="run the rows that have it")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    mlserver = args.mlserver and args.mlserver.absolute()

    def compare(
        peers: Iterable[str], run: Callable[[Server], Timing], n_turns: int
    ) -> dict[str, Timing]:
        names = [p for p in peers if not args.no_peers and (mlserver or p != "MLServer")]
        with ExitStack() as stack:
            servers = [stack.enter_context(running(n, mlserver)) for n in ["oncoserve", *names]]
            return timing.in_turns({s.name: partial(run, s) for s in servers}, n_turns)

    _header(
        "Server CPU ms / wall ms / peak MB",
        "Body, MB",
        *SERVERS,
        "Best peer over oncoserve",
        "Floor",
    )
    for title, (array, peers) in ARRAYS.items():
        if args.only in title:
            bodies = array.bodies()
            size = len(next(bodies).content) / 1e6
            run = partial(timing.alone, array=array, bodies=bodies)
            times = compare([*peers, "digest"], run, 5 if size > 100 else 31)
            floor = f"{times.pop('digest').cpu_ms:.0f}" if "digest" in times else ""
            cells = [_cell(times.get(name)) for name in SERVERS]
            _row(title, f"{size:.0f}", *cells, _ratios(times), floor)
    with running("oncoserve") as server:
        print(f"\nIdle, oncoserve takes {server.peak_megabytes():.0f} MB.")

    _header("Answers a second / CPU ms each", *SERVERS, "Best peer over oncoserve")
    for title, (array, bodies, peers, n, n_connections) in UNDER_LOAD.items():
        if args.only in title:
            run = partial(
                timing.under_load, array=array, bodies=bodies, n=n, n_connections=n_connections
            )
            times = compare(peers, run, 11)
            rates = {name: f"{1e3 / t.wall_ms:,.0f} / {t.cpu_ms:.2f}" for name, t in times.items()}
            _row(title, *(rates.get(name, "") for name in SERVERS), _ratios(times))

    if args.only in "Command":
        _commands()


def _commands() -> None:
    predict = [ONCOSERVE, "predict", "--format", "json"]
    commands = {
        "predict": predict,
        "predict, one model": [*predict, "--model", NAME],
        **{p: [sys.executable, "-m", "benchmarks.serving.parsers", p] for p in TABLE_PEERS},
    }
    importing = [sys.executable, "-c", "import numpy, onnxruntime"]
    _header("Command: CPU ms / wall ms / peak MB", *commands, "Import")
    for title, bodies, n in (
        ("Small table", iter(small_table, None), 41),
        ("450K array", Array().bodies(), 11),
        ("450K x 96 samples", ARRAYS["450K x 96 samples"][0].bodies(), 3),
    ):
        with tempfile.TemporaryDirectory() as folder:
            run = partial(timing.command, folder=Path(folder), OPENBLAS_NUM_THREADS="1")
            runs = {name: partial(run, words, bodies) for name, words in commands.items()}
            if title == "Small table":
                runs["Import"] = partial(run, importing, None)
            times = timing.in_turns(runs, n)
        _row(title, *(_cell(times.get(name)) for name in [*commands, "Import"]))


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
