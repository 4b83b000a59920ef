"""Held-out figures for a manifest."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from sklearn import metrics

from schemas.manifest import ClassMetrics, Metrics


def measure(
    truth: NDArray[np.int64],
    probabilities: NDArray[np.float32],
    classes: Sequence[str],
    *,
    protocol: str,
) -> Metrics:
    """`truth` holds indexes into `classes`. The macro AUC is over the classes that were tested."""
    top = probabilities.argmax(axis=1)
    indexes = np.arange(len(classes))
    precision, recall, f1, support = metrics.precision_recall_fscore_support(
        truth, top, labels=indexes, zero_division=0
    )
    is_class = truth[:, None] == indexes
    tested = support > 0
    return Metrics(
        protocol=protocol,
        accuracy=round(metrics.accuracy_score(truth, top), 4),
        mcc=round(metrics.matthews_corrcoef(truth, top), 4),
        roc_auc_micro=round(metrics.roc_auc_score(is_class.ravel(), probabilities.ravel()), 4),
        roc_auc_macro=round(
            metrics.roc_auc_score(is_class[:, tested], probabilities[:, tested]), 4
        ),
        per_class={
            name: ClassMetrics(
                precision=round(precision[i], 4),
                recall=round(recall[i], 4),
                f1=round(f1[i], 4),
                n_samples=support[i],
            )
            for i, name in enumerate(classes)
            if tested[i]
        },
    )


def average(runs: Sequence[Metrics]) -> Metrics:
    """The mean over splits. A class's figures are over the splits that tested it."""

    def mean(parts: Sequence[BaseModel], *names: str) -> dict[str, Any]:
        return {name: round(fmean(getattr(part, name) for part in parts), 4) for name in names}

    per_class = {}
    for name in sorted({name for run in runs for name in run.per_class}):
        parts = [run.per_class[name] for run in runs if name in run.per_class]
        n_samples = round(fmean(part.n_samples for part in parts))
        per_class[name] = ClassMetrics(
            **mean(parts, "precision", "recall", "f1"), n_samples=n_samples
        )
    return Metrics(
        protocol=runs[0].protocol,
        **mean(runs, "accuracy", "mcc", "roc_auc_micro", "roc_auc_macro"),
        per_class=per_class,
    )
