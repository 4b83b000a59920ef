"""The autoencoder's accuracy stage by stage, and its time and memory at the paper's size.

    python benchmarks/autoencoder.py stages DATA [--seeds 3]
    python benchmarks/autoencoder.py size [--work DIR]

`size` trains on a synthetic cohort, needs 3 GB of disk, and says nothing of accuracy.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from large_cohort import measure, write_cohort
from trust import read_cohort, row, table

from training.annotation import read_annotation
from training.autoencoder.network import method
from training.autoencoder.report import figures
from training.autoencoder.stages import Stages, to_compare
from training.job import prepare_torch
from training.study import Plan, Study
from training.trust.held_out import LEVELS

N_SAMPLES, N_PROBES = 341, 485_577
LIMIT_GB, LIMIT_S = 4, 600


def stages(args):
    """Each seed deals other folds, and on 290 samples two deals can differ by 2 points."""
    prepare_torch("cpu")
    cohort = read_cohort(args.data, args.cohort)
    annotation = read_annotation(args.data / "annotation/hm27.parquet")
    table(args.cohort, "Stages", "Accuracy", "By seed", "SE", "SP", "MCC", "Accuracy, half hidden")
    for choice in to_compare(Stages()):
        fit, runs = method(choice, annotation, max_epochs=200), []
        for seed in range(args.seeds):
            study = Study(cohort, fit, Plan(seed=seed))
            tops = study.try_method(fit)
            half = np.mean(tops[LEVELS.index(0.5)] == cohort.labels[study.tested])
            runs.append({**figures(cohort, study.tested, tops[0]), "half": half})
        mean = pd.DataFrame(runs).mean()
        by_seed = ", ".join(f"{100 * run['class_accuracy']:.1f}" for run in runs)
        row(
            *(choice.description, mean.class_accuracy, by_seed, mean.sensitivity),
            *(mean.specificity, f"{mean.mcc:.3f}", mean.half),
        )


def size(args):
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        work = Path(folder)
        write_cohort(work, N_SAMPLES, N_PROBES)
        bases = np.frombuffer(b"ACGT", "u1")[
            np.random.default_rng(0).integers(4, size=(N_PROBES, 122), dtype="u1")
        ]
        probes = {
            "probe_id": [f"cg{n:08}" for n in range(N_PROBES)],
            "top_genomic_seq": [sequence.tobytes().decode() for sequence in bases],
        }
        pd.DataFrame(probes).to_parquet(work / "probes.parquet")
        del bases, probes
        table("From text", "Preset", "Wall, s", "CPU, s", "Largest process, GB", "All, GB")
        for preset in ("default", "paper"):
            start = time.perf_counter()
            peak = measure(
                *(preset, "autoencoder", work / "betas.tsv", work / "samples.csv"),
                *("--preset", preset, "--annotation", work / "probes.parquet"),
                *("--out", work / preset),
            )
            if peak > LIMIT_GB or time.perf_counter() - start > LIMIT_S:
                sys.exit(f"It took over {LIMIT_GB} GB or {LIMIT_S} s.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    part = parts.add_parser("stages")
    part.add_argument("data", type=Path, metavar="DATA")
    part.add_argument("--cohort", default="paired-tissues")
    part.add_argument("--seeds", type=int, default=3)
    part.set_defaults(run=stages)
    part = parts.add_parser("size")
    part.add_argument("--work", type=Path, help="where to make the temporary folder")
    part.set_defaults(run=size)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
