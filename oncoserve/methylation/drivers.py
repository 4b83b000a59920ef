"""Finds the probes that drove a score, by hiding each in turn. It works for any method."""

import numpy as np
from numpy.typing import NDArray

from oncoserve.methylation.model import MethylationModel
from schemas.methylation import Driver, Drivers

_ROWS_AT_ONCE = 256


def find_drivers(model: MethylationModel, betas: NDArray[np.float32], *, most: int = 10) -> Drivers:
    """`betas` is one sample, aligned to the model's probes."""
    manifest = model.manifest
    whole = model.probabilities(betas[None])
    top, runner_up = np.argsort(-whole[0])[:2].tolist()
    present = np.flatnonzero(~np.isnan(betas))
    effects = np.empty(len(present))
    for start in range(0, len(present), _ROWS_AT_ONCE):
        columns = present[start : start + _ROWS_AT_ONCE]
        hidden = np.tile(betas, (len(columns), 1))
        hidden[np.arange(len(columns)), columns] = np.nan
        without = _log_odds(model.probabilities(hidden), top)
        effects[start : start + len(columns)] = _log_odds(whole, top) - without

    def mean(class_number: int, column: int) -> float | None:
        means = manifest.class_means.get(manifest.classes[class_number])
        return means[column] if means else None

    ranked = np.argsort(-effects)[:most]
    return Drivers(
        top_class=manifest.classes[top],
        runner_up=manifest.classes[runner_up],
        probes=[
            Driver(
                probe_id=manifest.probes[column],
                gene=manifest.genes.get(manifest.probes[column]),
                beta=round(float(betas[column]), 4),
                class_mean=mean(top, column),
                runner_up_mean=mean(runner_up, column),
                effect=round(effect, 4),
            )
            for column, effect in zip(present[ranked].tolist(), effects[ranked], strict=True)
            if effect > 0
        ],
    )


def _log_odds(probabilities: NDArray[np.float32], top: int) -> NDArray[np.float64]:
    # The others are summed, since 1 - p has no digits left when p is near 1.
    safe = probabilities.astype(np.float64) + 1e-45
    odds: NDArray[np.float64] = safe[:, top] / np.delete(safe, top, axis=1).sum(axis=1)
    return np.log(odds)
