"""Measures the methylation models' calls on the public cohorts, with default settings.

    python benchmarks/trust.py DATA [PART ...]

DATA holds `cohorts/NAME/betas.tsv.gz` and `samples.csv`. All parts take about 30 minutes of one
core. Every figure is of patients that the networks were not fitted on.
"""

import argparse
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import matthews_corrcoef

from oncoserve.methylation.model import MethylationModel
from training.annotation import Annotation
from training.autoencoder import network as autoencoder
from training.autoencoder.stages import Stages
from training.card import Card, make_bundle
from training.cohort import join_cohort
from training.evaluate.peers import cross_validate
from training.evaluate.trial import run_trial
from training.job import prepare_torch
from training.matrix import open_matrix
from training.mlp.network import MlpSettings, fit_mlp
from training.sheet import read_sheet
from training.study import Plan, Study
from training.trust.assess import call_metrics, cross_fit_calls, make_calls, precision_curve
from training.trust.held_out import LEVELS, HeldOut, hold_out
from training.trust.nonsense import nonsense
from training.trust.thresholds import derive_thresholds

METHODS = {
    "mlp": lambda fold: fit_mlp(fold, MlpSettings()),
    "autoencoder": autoencoder.method(Stages(), Annotation(), max_epochs=200),
}
STARTERS = {
    "pan-cancer": ("tcga-origin", "label", "mlp"),
    "malignancy": ("multi-tissue", "status", "mlp"),
    "autoencoder": ("multi-tissue", "label", "autoencoder"),
}
N_LEFT_OUT_RUNS = 6


def read_cohort(data, name, label="label"):
    folder = data / "cohorts" / name
    sheet = read_sheet(folder / "samples.csv", label_column=label)
    if name == "colon":
        # Where a patient also gave a normal, the sheet adds ".1" to the tumour's patient id.
        sheet = {
            key: replace(each, patient_id=each.patient.removesuffix(".1"))
            for key, each in sheet.items()
        }
    return join_cohort(open_matrix(folder / "betas.tsv.gz"), sheet)


def table(title, *header):
    print(f"\n{title}\n")
    row(*header)
    row(*["---"] * len(header))


def row(*cells):
    shown = [f"{cell:.1%}" if isinstance(cell, float | np.floating) else cell for cell in cells]
    print("|", " | ".join(map(str, shown)), "|", flush=True)


class Run:
    """A method cross-validated on a cohort, as the training commands do it."""

    def __init__(self, data, name, label, method):
        self.cohort = read_cohort(data, name, label)
        self.study = Study(self.cohort, METHODS[method], Plan())
        self.results, self.final = self.study.run()
        self.held_out = HeldOut.join(self.results)

    @cached_property
    def calls(self):
        return cross_fit_calls(self.held_out, self.cohort.patients, self.study.policy, seed=0)

    def labels_given(self, new, *, known=None):
        """At each of LEVELS, by the thresholds that `known` sets. A no-call is -1."""
        known = known or self.held_out
        calibration = known.fit_calibration()
        thresholds = derive_thresholds(known, known.probabilities(calibration), self.study.policy)
        scores = new.probabilities(calibration)
        is_called = make_calls(new, scores, thresholds, self.cohort.classes).is_called
        return np.where(is_called, scores.argmax(axis=2), -1)

    def without(self, *left_out):
        """Fits to the samples in none of these sets, and gives each set's results."""
        fitted = self.study.fit(np.flatnonzero(~np.any(left_out, axis=0)), self.final.columns)
        return [self.study.test(fitted, np.flatnonzero(each)) for each in left_out]


run = cache(Run)


def calls(data):
    for starter, recipe in STARTERS.items():
        done = run(data, *recipe)
        table(
            starter,
            *("Hidden", "Accuracy", "Calibration error", "Called", "Right among calls"),
            *("Candidates hold the truth", "Mean candidates", "Called at 99% by score alone"),
        )
        truth = done.held_out.labels
        for m, scores in zip(
            call_metrics(done.calls, truth), done.calls.probabilities, strict=True
        ):
            curve = zip(*precision_curve(scores.max(1), scores.argmax(1) == truth), strict=True)
            best = max((rate for rate, precision in curve if precision >= 0.99), default=0.0)
            row(
                *(m.missing, m.accuracy, f"{m.calibration_error:.3f}", m.call_rate, m.precision),
                *(m.candidates_hold_truth, f"{m.mean_candidates:.2f}", best),
            )
        names = np.array(
            [f"{s.tissue} {'normal' if s.is_normal else 'tumour'}" for s in done.cohort.samples]
        )
        names = names[done.held_out.rows]
        rates = (
            f"{name} {done.calls.is_called[0, names == name].mean():.0%}"
            for name in sorted(set(names))
        )
        print("\nCalled:", ", ".join(rates))


def nonsense_inputs(data):
    table(
        "Nonsense that gets a call",
        "Model",
        "Shuffled",
        "Constant",
        "Uniform",
        "Inverted",
        "Any, with half hidden",
    )
    for starter, recipe in STARTERS.items():
        done = run(data, *recipe)
        rows, final = np.arange(len(done.cohort.samples)), done.final
        fold = done.study.fold(rows, final.columns)
        torch.manual_seed(1)
        given = [
            done.labels_given(
                hold_out(final.classifier, final.novelty, replace(fold, betas=betas), rows)
            )
            for betas in nonsense(fold.betas).values()
        ]
        called = (np.array(given) >= 0).mean(axis=2)
        shares = [*called[:, 0], called[:, LEVELS.index(0.5)].mean()]
        row(starter, *(f"{share:.2%}" for share in shares))


def unknown_types(data):
    """Every sixth type is left out at a time. A fifth of the other samples set the thresholds."""
    done = run(data, *STARTERS["pan-cancer"])
    labels, refused, known = done.cohort.labels, np.empty(len(done.cohort.labels), bool), []
    for turn in range(N_LEFT_OUT_RUNS):
        is_unknown = labels % N_LEFT_OUT_RUNS == turn
        is_tested = ~is_unknown & np.isin(range(len(labels)), done.study.splits[turn % 5].test)
        unknown, tested = done.without(is_unknown, is_tested)
        refused[is_unknown] = done.labels_given(unknown, known=tested)[0] < 0
        known += list(done.labels_given(tested, known=tested)[0] >= 0)
    by_type = {name: refused[labels == n].mean() for n, name in enumerate(done.cohort.classes)}
    table("Cancer types left out", "Samples refused", "Median type", "Known types called")
    row(refused.mean(), np.median(list(by_type.values())), np.mean(known))
    print("\nRefused:", ", ".join(f"{name} {share:.0%}" for name, share in by_type.items()))


def false_normals(data):
    """The larger normal classes are left out too, to count wrong calls of a tumour."""
    recipes = {**STARTERS, "mlp by label": ("multi-tissue", "label", "mlp")}
    runs = {name: run(data, *recipe) for name, recipe in recipes.items() if name != "pan-cancer"}
    cohort = runs["autoencoder"].cohort
    table("Calls of the opposite status", "Left out", "Samples", *runs)
    for number, name in enumerate(cohort.classes):
        is_left_out, is_normal = cohort.labels == number, name in cohort.normal_classes
        if is_normal and is_left_out.sum() < 10:
            continue
        counts = []
        for done in runs.values():
            given = done.labels_given(*done.without(is_left_out))[0]
            says_normal = np.isin(done.cohort.classes, done.cohort.normal_classes)[
                given[given >= 0]
            ]
            counts.append(int(np.sum(says_normal != is_normal)))
        row(name, is_left_out.sum(), *counts)


def against_peers(data):
    table(
        "Accuracy (MCC) on the same folds",
        "Cohort",
        "mlp",
        "Random forest",
        "SVM",
        "Logistic regression",
        "Called",
        "Right among calls",
    )
    others = ("multi-tissue", "paired-tissues", "cns", "colon", "normals-tcga", "whole-27k")
    for name, label in [
        ("tcga-origin", "label"),
        ("multi-tissue", "status"),
        *((n, "label") for n in others),
    ]:
        done = run(data, name, label, "mlp")
        cohort, study, truth = done.cohort, done.study, done.held_out.labels
        by_split = [
            [
                top[0, split.test]
                for top in cross_validate(
                    cohort.betas(columns)[None], cohort.labels, [split], seed=0
                ).values()
            ]
            for split, columns in zip(study.splits, study.columns, strict=False)
        ]
        tops = [done.calls.probabilities[0].argmax(axis=1), *np.concatenate(by_split, axis=1)]
        cells = (
            f"{np.mean(top == truth):.1%} ({matthews_corrcoef(truth, top):.3f})" for top in tops
        )
        whole = call_metrics(done.calls, truth)[0]
        row(f"{name}, {label}", *cells, whole.call_rate, whole.precision)


def another_lab(data):
    done = run(data, "normals-tcga", "label", "mlp")
    card = Card(name="normals", version="1", data_name="normals-tcga")
    model = MethylationModel(make_bundle(done.study, done.results, done.final, card)[0])
    folder = data / "cohorts/normals-geo"
    matrix = open_matrix(folder / "betas.tsv.gz", probes=model.manifest.probes)
    trial = run_trial(
        model, matrix, read_sheet(folder / "samples.csv", label_column="label"), seed=0
    )
    is_right, is_called = trial.is_right[0], trial.is_called[0]
    table("From normals-tcga to normals-geo", "Samples", "Accuracy", "Called", "Wrong calls")
    row(len(is_right), is_right.mean(), is_called.mean(), np.sum(is_called & ~is_right))


PARTS = {
    part.__name__: part
    for part in (calls, nonsense_inputs, unknown_types, false_normals, against_peers, another_lab)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    prepare_torch("cpu")
    for name in args.parts or PARTS:
        PARTS[name](args.data)


if __name__ == "__main__":
    main()
