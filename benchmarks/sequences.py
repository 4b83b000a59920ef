"""Times gene sequences through HTTP and the command line, beside the plain way.

    python benchmarks/sequences.py REFERENCE_CDS.fasta

The FASTA must hold KMT2D. The mutants are synthetic: one random substitution each.
"""

import argparse
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import numpy as np
from Bio import Align, SeqIO
from skimage.feature import hog

ONCOSERVE = str(Path(sys.executable).with_name("oncoserve"))


def plain_answer(reference: str, sample: str) -> None:
    """Biopython's global alignment, and the paper's features as one would first write them."""
    aligner = Align.PairwiseAligner(scoring="blastn", mode="global")
    aligner.align(reference, sample)[0].aligned  # noqa: B018
    a, c, g, t = (np.array([float(base == wanted) for base in sample]) for wanted in "ACGT")
    z_curve = np.stack([a + g - c - t, a + c - g - t, a + t - g - c], axis=1)
    padded = np.pad(z_curve, ((0, 200), (0, 0)))
    image = np.stack([padded[start : start + 200] for start in range(0, len(sample) - 50, 150)])
    grey = (image + 1) * 127.5 @ [0.2989, 0.5870, 0.1140]
    hog(grey, 9, (len(grey) // 2, 100), (2, 2), block_norm="L2")


def mutant(cds: str, rng: random.Random) -> str:
    at = rng.randrange(len(cds))
    return cds[:at] + rng.choice("ACGT".replace(cds[at], "")) + cds[at + 1 :]


def fasta(sequences: list[str]) -> str:
    lines = (
        [f">S{i}", *(bases[at : at + 70] for at in range(0, len(bases), 70))]
        for i, bases in enumerate(sequences)
    )
    return "".join("\n".join(record) + "\n" for record in lines)


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


@contextmanager
def server() -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [ONCOSERVE, "serve", "--no-auth", "--port", str(port)]
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            timeout=300,
            transport=httpx.HTTPTransport(retries=6),
        ) as client,
    ):
        try:
            client.get("/health/ready").raise_for_status()
            yield client
        finally:
            process.terminate()


def post(client: httpx.Client, text: str, status: str = "called") -> None:
    response = client.post("/v1/sequences", content=text).raise_for_status()
    assert response.text.count(f'"status":"{status}"') == text.count(">")


def main(references: Path, home: Path) -> None:
    os.environ["ONCOSERVE_HOME"] = str(home)
    os.environ.pop("ONCOSERVE_DATABASE_URL", None)
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    run([ONCOSERVE, "genes", "add", references])
    genes = {record.id: str(record.seq) for record in SeqIO.parse(references, "fasta")}
    rng = random.Random(0)
    with server() as client:
        print("gene       bases   plain (ms)   HTTP (ms)   ratio")
        for gene in sorted({"KRAS", "EGFR", "KMT2D"} & set(genes), key=lambda g: len(genes[g])):
            sample = mutant(genes[gene], rng)
            plain = seconds(partial(plain_answer, genes[gene], sample), 3)
            served = seconds(partial(post, client, fasta([sample])), 51)
            times = f"{plain * 1e3:13.1f}{served * 1e3:12.1f}{plain / served:8.1f}"
            print(f"{gene:8}{len(sample):8}{times}")

        print("\nKMT2D records   HTTP (s)   ms/record   command (s)")
        for count in (1, 10, 100, 1000, 4000):
            text = fasta([mutant(genes["KMT2D"], rng) for _ in range(count)])
            (home / "batch.fasta").write_text(text)
            repeats = 3 if count < 1000 else 1
            served = seconds(partial(post, client, text), repeats)
            local = seconds(partial(run, [ONCOSERVE, "predict", home / "batch.fasta"]), repeats)
            print(f"{count:13}{served:11.3f}{served / count * 1e3:12.2f}{local:14.2f}")

        print("\nunrelated bases   HTTP (ms)")
        for length in (10_000, 100_000, 1_000_000):
            text = fasta(["".join(rng.choices("ACGT", k=length))])
            print(f"{length:15}{seconds(partial(post, client, text, 'no_call'), 3) * 1e3:12.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().references, Path(folder))
