"""Posts inputs at and past the limits, two at once, and prints the table of docs/speed.md.

python -m benchmarks.serving.limits [WORD]
"""

import gzip
import io
import json
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection
from itertools import chain, repeat
from pathlib import Path

import psutil
from isal import igzip

from benchmarks.serving.bodies import N_EPIC_V2, Array, new_betas, rng
from benchmarks.serving.model import PROBES
from benchmarks.serving.servers import Server, running
from oncoserve.limits import MIB
from oncoserve.limits import REQUEST_LIMITS as LIMITS

Chunks = Iterable[bytes]
HEAD = f"probe\tS1\n{PROBES[0]}\t0.5\n".encode()
TEN_GB = 10 * 10**9


def filled(head: bytes, unit: bytes, size: int, tail: bytes = b"") -> Chunks:
    chunk = unit * (MIB // len(unit) or 1)
    return chain([head], repeat(chunk, (size - len(head + tail)) // len(chunk)), [tail])


def bomb(head: bytes, unit: bytes, *, noise: int = 0) -> Chunks:
    """`noise` makes the gzip large enough to pass the limit on the ratio."""
    chunk = unit * (16 * MIB // len(unit))
    members = repeat(gzip.compress(chunk), TEN_GB // len(chunk))
    return chain([gzip.compress(head)], members, [igzip.compress(rng.bytes(noise))])


def matrix(n_samples: int) -> Chunks:
    yield "\t".join(["probe", *(f"S{n}" for n in range(n_samples))]).encode() + b"\n"
    for probe, betas in zip(PROBES, new_betas(n_samples, 6).T, strict=True):
        yield "\t".join([probe, *map(str, betas.tolist())]).encode() + b"\n"


def json_samples(n_samples: int) -> Chunks:
    for n, betas in enumerate(new_betas(n_samples, 6).tolist()):
        sample = {"sample_id": f"S{n}", "betas": dict(zip(PROBES, betas, strict=True))}
        yield (b"," if n else b"[") + json.dumps(sample | {"metadata": {"a": "x" * 190}}).encode()
    yield b"]"


def samples_in_rows(n_samples: int, cell: bytes) -> Chunks:
    ids = [*PROBES, *(f"cg{n:08}" for n in range(9 * 10**7, 9 * 10**7 + 999_000))]
    yield ",".join(["sample", *(f'"{probe}_TC21"' for probe in ids)]).encode() + b"\n"
    for n in range(n_samples):
        yield f"\N{GRINNING FACE}{n}".encode() + cell * len(ids) + b"\n"


def epic_matrix() -> Chunks:
    yield from matrix(96)
    cells = "".join(f"\t{beta:.15f}" for beta in rng.random(96)).encode()
    yield from (b"cg%08d_TC21%b\n" % (9 * 10**7 + n, cells) for n in range(N_EPIC_V2 - len(PROBES)))


def workbook(rows: Iterable[tuple[int, int, list[object]]]) -> Chunks:
    import xlsxwriter

    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for row in rows:
            sheet.write_row(*row)
    yield content.getvalue()


def epic_rows() -> Iterator[tuple[int, int, list[object]]]:
    lines = next(Array(n_probes=N_EPIC_V2, suffixed=True).bodies()).content.decode().splitlines()
    for n, (probe, beta) in enumerate(map(str.split, lines)):
        yield n, 0, [probe, float(beta) if beta[0].isdigit() else beta]


def parquet(n_samples: int) -> Chunks:
    import pandas as pd

    ids = [*PROBES, *(f"cg{9 * 10**7 + n}" for n in range(N_EPIC_V2))]
    names = [f"S{n}" for n in range(n_samples)]
    yield pd.DataFrame(rng.random((len(ids), n_samples), "float32"), ids, names).to_parquet()


def fasta(n_records: int, n_bases: int) -> Chunks:
    bases = bytes.maketrans(bytes(range(256)), b"ACGT" * 64)
    return (b">S%d\n%b\n" % (n, rng.bytes(n_bases).translate(bases)) for n in range(n_records))


def many_files(n_files: int) -> Chunks:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for n in range(n_files):
            archive.writestr(f"{n}.txt", "")
    yield content.getvalue()


ROW = HEAD.partition(b"\n")[2]
BETAS = b'{"betas":{'
PROFILES: dict[str, Callable[[], Chunks]] = {
    "EPICv2 x 96 samples": epic_matrix,
    "EPICv2 x 96 samples, Parquet": lambda: parquet(96),
    "EPICv2 array, xlsx": lambda: workbook(epic_rows()),
    "10,000 samples": lambda: matrix(LIMITS.samples),
    "10,000 samples, JSON": lambda: json_samples(LIMITS.samples),
    "Samples in rows, longest lines": lambda: samples_in_rows(10, b",0." + b"5" * 22),
    "Longest line of short cells": lambda: filled(HEAD + ROW[:10], b"\t11", LIMITS.row_bytes),
    "Most lines": lambda: filled(HEAD, b"x\n", 2 * LIMITS.parsed_rows),
    "Most rows, all of one probe": lambda: filled(HEAD, ROW, len(ROW) * LIMITS.parsed_rows),
    "Largest JSON, short keys": lambda: filled(BETAS, b'"":1,', LIMITS.json_bytes, b'"":1}}'),
    "Largest JSON, one probe": lambda: filled(
        BETAS, b'"%b":1,' % ROW[:10], LIMITS.json_bytes, b'"":1}}'
    ),
    "300 MB of JSON": lambda: filled(BETAS, b'"cg99999999":0.5,', 300 * 10**6),
    "10 GB gzip: one line": lambda: bomb(b"", b"0"),
    "10 GB gzip: empty lines": lambda: bomb(HEAD, b"\n"),
    "10 GB gzip: rows": lambda: bomb(HEAD, b"cg99999999\t0." + b"5" * 999 + b"\n"),
    "10 GB gzip: rows, padded": lambda: bomb(
        HEAD, b"cg99999999\t0." + b"5" * 999 + b"\n", noise=50 * MIB
    ),
    "10 GB gzip: words, padded": lambda: bomb(HEAD, b"c\t" * 500 + b"\n", noise=50 * MIB),
    "Zip of 300,000 files": lambda: many_files(300_000),
    "xlsx with a cell in each corner": lambda: workbook([(0, 0, [1]), (1_048_575, 16_383, [1])]),
}
SEQUENCES: dict[str, Callable[[], Chunks]] = {
    "FASTA, most bases": lambda: fasta(63, 999_000),
    "FASTA, most records": lambda: fasta(LIMITS.samples, 6000),
    "FASTA, most lines": lambda: filled(b">a\nACGT\n", b";\n", 2 * LIMITS.parsed_rows),
    "FASTA, 10 GB gzip": lambda: bomb(b"", b">a\n" + b"ACGT" * 200_000 + b"\n"),
    "FASTA, 10 GB gzip of single bases": lambda: bomb(b"", b">a\n" + b"A\n" * 900_000),
}


def post(server: Server, route: str, path: Path) -> int:
    connection = HTTPConnection("127.0.0.1", server.port, blocksize=MIB)
    headers = server.headers | {"Content-Length": str(path.stat().st_size)}
    with path.open("rb") as file, suppress(ConnectionError):
        connection.request("POST", route, file, headers)
    answer = connection.getresponse()
    answer.read()
    return answer.status


def megabytes(process: psutil.Process) -> float:
    total = 0
    for each in [process, *process.children()]:
        with suppress(psutil.NoSuchProcess):
            # Until a child has started its program, it reports its parent's memory.
            total += each.memory_info().rss if each is process or "-P" in each.cmdline() else 0
    return total / 1e6


def main(word: str = "") -> None:
    print(
        "| Input, posted twice at once | MB | Status | CPU s each | Peak MB |"
        + "\n"
        + "| --- " * 5
        + "|"
    )
    for route, cases in (("/v1/profiles", PROFILES), ("/v1/sequences", SEQUENCES)):
        for title in (title for title in cases if word in title):
            with tempfile.NamedTemporaryFile() as file, running("oncoserve") as server:
                file.writelines(cases[title]())
                file.flush()
                peak, before = 0.0, server.cpu_seconds()
                with ThreadPoolExecutor() as pool:
                    posts = [pool.submit(post, server, route, Path(file.name)) for _ in range(2)]
                    while not all(each.done() for each in posts):
                        peak = max(peak, megabytes(server.process))
                        time.sleep(0.02)
                statuses = ", ".join(sorted({str(each.result()) for each in posts}))
                cpu, peak = (server.cpu_seconds() - before) / 2, max(peak, server.peak_megabytes())
                size = file.tell() / 1e6
                print(
                    f"| {title} | {size:,.0f} | {statuses} | {cpu:.1f} | {peak:.0f} |", flush=True
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
