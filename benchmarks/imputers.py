"""Compares the imputers on hidden real values, and as a way to classify with gaps.

python benchmarks/imputers.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from trust import read_cohort, row, table

from training.annotation import read_annotation
from training.impute.choice import choose_imputer
from training.job import prepare_torch
from training.mlp.network import MlpSettings, fit_mlp
from training.study import Plan, Study
from training.trust.held_out import LEVELS

HIDDEN_SHARE = 0.1


def hidden_values(data, annotation):
    """Each imputer is fitted to the other folds' patients, on all 27,578 probes."""
    cohort = read_cohort(data, "whole-27k")
    study, columns = Study(cohort, None, Plan()), np.arange(len(cohort.matrix.probe_ids))
    n_without = sum(probe not in annotation.sequences for probe in cohort.matrix.probe_ids)
    title = f"whole-27k: {len(cohort.samples)} samples, {n_without} probes with no sequence"
    table(title, "Imputer", "Mean absolute error", "RMSE", "Right side of 0.5")
    for name in ("dbn", "regression", "mean"):
        truths, guesses = [], []
        for seed, split in enumerate(study.splits):
            torch.manual_seed(seed)
            betas = study.fold(split.test, columns).betas
            is_hidden = (torch.rand_like(betas) < HIDDEN_SHARE) & ~betas.isnan()
            imputer = choose_imputer(name, annotation)(study.fold(split.train, columns))
            guesses.append(imputer(betas.masked_fill(is_hidden, torch.nan))[is_hidden])
            truths.append(betas[is_hidden])
        truth, guess = torch.cat(truths).numpy(), torch.cat(guesses).numpy()
        errors = np.abs(guess - truth).mean(), np.square(guess - truth).mean() ** 0.5
        row(name, *(f"{error:.3f}" for error in errors), np.mean((guess > 0.5) == (truth > 0.5)))


def classifying(data, annotation, name, imputers):
    study = Study(read_cohort(data, name), None, Plan(repeats=1))
    table(f"{name}: mlp, one 70/30 split", "Gaps", *(f"{level:.0%} hidden" for level in LEVELS))
    for imputer in imputers:
        fit = choose_imputer(imputer, annotation)
        tops = study.try_method(lambda fold, fit=fit: fit_mlp(fold, MlpSettings(), fit(fold)))
        row(imputer, *np.mean(tops == study.cohort.labels[study.tested], axis=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    prepare_torch("cpu")
    annotation = read_annotation(data / "annotation/hm27.parquet")
    hidden_values(data, annotation)
    # The probes of tcga-origin have no known sequence, so there dbn is the mean.
    classifying(data, annotation, "tcga-origin", ("masking", "regression", "mean"))
    classifying(data, annotation, "multi-tissue", ("masking", "regression", "mean", "dbn"))


if __name__ == "__main__":
    main()
