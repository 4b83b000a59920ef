"""The paper's tables and figures for one classifier: scores, confusion matrix and ROC curves."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn import metrics

from training.rbf.experiment import Evaluation, Outcome


def write_evaluation(
    evaluation: Evaluation, classes: Sequence[str], folder: Path, name: str
) -> dict[str, object]:
    """Writes `NAME-confusion.csv` and `NAME-roc.png`, and returns the summary figures."""
    outcome = evaluation.outcome
    confusion = metrics.confusion_matrix(
        outcome.truth, outcome.probabilities.argmax(axis=1), labels=np.arange(len(classes))
    )
    with (folder / f"{name}-confusion.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ([label, *row] for label, row in zip(classes, confusion.tolist(), strict=True))
        csv.writer(file).writerows([["true class / called as", *classes], *rows])
    _roc_figure(outcome, classes, name).savefig(folder / f"{name}-roc.png")

    right, actual, called = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    n_samples = int(actual.sum())
    figures = {
        "accuracy": right.sum() / n_samples,
        "accuracy_on_mutations": right[1:].sum() / actual[1:].sum(),
        "normal_recall": right[0] / actual[0],
        "mse": np.square(outcome.raw - np.eye(len(classes))[outcome.truth]).mean(),
        # Each class against the rest, and then the plain mean over the classes.
        "sensitivity": np.mean(right / actual),
        "specificity": np.mean(1 - (called - right) / (n_samples - actual)),
    }
    return {
        "n_samples": n_samples,
        **{key: round(float(value), 5) for key, value in figures.items()},
        "neurons": evaluation.sizes,
        "accuracy_by_width": evaluation.accuracy_by_width,
    }


def _roc_figure(outcome: Outcome, classes: Sequence[str], title: str) -> Figure:
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes = figure.subplots()
    for i, name in enumerate(classes):
        false, true, _ = metrics.roc_curve(outcome.truth == i, outcome.raw[:, i])
        label = f"{name} (AUC {metrics.auc(false, true):.3f})"
        axes.plot(false, true, label=label, color=colormaps["tab20"](i))
    axes.set(xlabel="1 - specificity", ylabel="sensitivity", title=title)
    axes.legend(loc="lower right", fontsize="small")
    return figure
