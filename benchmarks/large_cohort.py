"""Time and memory of import, selection and training on a synthetic whole-array cohort.

    python benchmarks/large_cohort.py [--samples 2000] [--probes 485577] [--work DIR]

At the default size it needs 15 GB of disk. It says nothing of accuracy.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

TRAIN = str(Path(sys.executable).with_name("oncoserve-train"))
LIMIT_GB = 2
N_TYPES = 7
N_FILES = 16
_PROBES_PER_BLOCK = 2048


def write_cohort(folder, n_samples, n_probes):
    """A matrix with four decimals and 1% gaps, its sheet, and a few samples as the GDC's files."""
    rng = np.random.default_rng(0)
    types = np.arange(n_samples) % N_TYPES
    is_normal = np.arange(n_samples) // N_TYPES % 10 == 0
    # Each type has two subtypes, and its normals.
    groups = 3 * types + np.where(is_normal, 2, rng.integers(2, size=n_samples))
    with (folder / "samples.csv").open("w") as sheet:
        sheet.write("sample_id,label,tissue,status\n")
        for n, (kind, normal) in enumerate(zip(types, is_normal, strict=True)):
            label, status = ("normal", "normal") if normal else (f"T{kind}", "tumour")
            sheet.write(f"S{n},{label},tissue{kind},{status}\n")

    cells = np.array([f"\t0.{n:04}" for n in range(10_000)] + ["\tNA    "], "S7")
    with (folder / "betas.tsv").open("wb") as matrix:
        matrix.write("\t".join(["probe", *(f"S{n}" for n in range(n_samples))]).encode() + b"\n")
        for start in range(0, n_probes, _PROBES_PER_BLOCK):
            width = min(_PROBES_PER_BLOCK, n_probes - start)
            means = np.repeat(rng.choice([1500, 8000], (width, 1)), 3 * N_TYPES, axis=1)
            means = np.where(rng.random(means.shape) < 0.01, 5000, means).astype(np.int16)
            values = means[:, groups] + rng.integers(-1400, 1400, (width, n_samples), np.int16)
            values[rng.integers(100, size=values.shape, dtype=np.uint8) == 0] = len(cells) - 1
            for probe, row in enumerate(cells[values], start):
                matrix.write(b"cg%08d%b\n" % (probe, row.tobytes().replace(b" ", b"")))

    (folder / "files").mkdir()
    text = "".join(f"cg{n:08}\t{beta:.15f}\n" for n, beta in enumerate(rng.random(n_probes)))
    for n in range(N_FILES):
        (folder / "files" / f"S{n}.txt").write_text(text)


def measure(step, *arguments):
    """The peak is the kernel's record for the largest process, Dask's workers included."""
    start = time.perf_counter()
    process = subprocess.Popen([TRAIN, *map(str, arguments)], stdout=sys.stderr)
    watched, together = psutil.Process(process.pid), 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            family = [watched, *watched.children(recursive=True)]
            together = max(together, sum(each.memory_info().rss for each in family))
        time.sleep(0.2)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{step} failed.")
    peak = usage.ru_maxrss * 1024 / 1e9
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"| {step} | {wall:.0f} | {cpu:.0f} | {peak:.2f} | {together / 1e9:.2f} |", flush=True)
    return peak


def run_steps(work):
    store, sheet = work / "store", work / "samples.csv"
    select = ("select", store, sheet)
    ga = (*select, "--method", "ga", "--workers", 1, "--generations", 3, "--repeats", 1)
    print("| Step | Wall, s | CPU, s | Largest process, GB | All processes, GB |")
    print("|---|---|---|---|---|")
    steps = {
        "import, matrix": ("import", work / "betas.tsv", "--out", store),
        f"import, {N_FILES} files": ("import", work / "files", "--workers", 1, "--out", work / "f"),
        "select, anova": (*select, "--method", "anova", "--out", work / "anova"),
        "select, ga, 3 generations": (*ga, "--out", work / "ga"),
        "the same on every probe": (*ga, "--candidates", 10**6, "--out", work / "ga-all"),
        "mlp, probes.txt": (
            *("mlp", store, sheet, "--probes", work / "ga/probes.txt"),
            *("--out", work / "pan"),
        ),
        "mlp, 3,000 of union.txt, one split": (
            *("mlp", store, sheet, "--probes", work / "ga/union.txt", "--label", "status"),
            *("--max-probes", 3000, "--repeats", 1, "--out", work / "malignancy"),
        ),
    }
    return [measure(step, *arguments) for step, arguments in steps.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--probes", type=int, default=485_577)
    parser.add_argument("--work", type=Path, help="where to make the temporary folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        write_cohort(Path(folder), args.samples, args.probes)
        peaks = run_steps(Path(folder))
    if max(peaks) > LIMIT_GB:
        sys.exit(f"A process took over {LIMIT_GB} GB.")


if __name__ == "__main__":
    main()
