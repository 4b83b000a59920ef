"""Held-out figures for a manifest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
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
