"""Picks a model's probes from a wide matrix, using each fold's training samples alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from training.cohort import Cohort

# Keeps a probe that barely varies from winning on a difference that no other lab would see.
_LEAST_SD = 0.05


def pick_probes(
    cohort: Cohort, trainings: Sequence[NDArray[np.intp]], *, max_probes: int
) -> list[NDArray[np.intp]]:
    """The matrix's columns for each set of training samples, in one pass over the matrix.

    The classes take turns to pick the probe that best sets them apart, so that a rare class
    is served as well as a common one.
    """
    members = np.zeros((len(trainings), len(cohort.classes), len(cohort.matrix.sample_ids)), "f4")
    for index, train in enumerate(trainings):
        members[index, cohort.labels[train], cohort.rows[train]] = 1
    best = np.empty((*members.shape[:2], 0), np.float32)
    columns = np.empty(best.shape, np.intp)
    start = 0
    for block in cohort.matrix.blocks():
        scores = _separation(block, members)
        numbers = np.broadcast_to(np.arange(start, start + block.shape[1]), scores.shape)
        start += block.shape[1]
        best, columns = np.dstack([best, scores]), np.dstack([columns, numbers])
        if best.shape[2] > max_probes:
            top = np.argpartition(-best, max_probes, axis=2)[..., :max_probes]
            best, columns = np.take_along_axis(best, top, 2), np.take_along_axis(columns, top, 2)
    return [_take_turns(b, c, max_probes) for b, c in zip(best, columns, strict=True)]


def _separation(block: NDArray[np.float32], members: NDArray[np.float32]) -> NDArray[np.float32]:
    """(n_folds, n_classes, n_probes): a class's distance from the others' mean, in deviations.

    It is -1 for a probe that too few training samples have, or that is constant in them.
    """
    seen = ~np.isnan(block)
    values = np.where(seen, block, np.float32(0))
    flat = members.reshape(-1, members.shape[2])
    counts, sums, squares = (
        (flat @ part).reshape(*members.shape[:2], -1)
        for part in (seen.astype(np.float32), values, values * values)
    )
    is_seen = counts > 0
    means = sums / np.maximum(counts, 1)
    n_classes = is_seen.sum(axis=1, keepdims=True, dtype=np.float32)
    others = (means.sum(axis=1, keepdims=True) - means) / np.maximum(n_classes - 1, 1)
    n_seen = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    within = np.maximum((squares - sums * means).sum(axis=1, keepdims=True), 0) / n_seen
    scores = is_seen * np.abs(means - others) / (np.sqrt(within) + np.float32(_LEAST_SD))

    n_samples = members.sum(axis=(1, 2)).reshape(-1, 1, 1)
    total = squares.sum(axis=1, keepdims=True) - sums.sum(axis=1, keepdims=True) ** 2 / n_seen
    # A probe that a whole class lacks would tell the class by its absence: a batch effect.
    is_everywhere = (is_seen | (members.sum(axis=2, keepdims=True) == 0)).all(1, keepdims=True)
    is_usable = is_everywhere & (n_seen >= n_samples / 2) & (total / n_seen > 1e-6)
    return np.where(is_usable, scores, np.float32(-1))


def _take_turns(
    scores: NDArray[np.float32], columns: NDArray[np.intp], max_probes: int
) -> NDArray[np.intp]:
    order = np.lexsort((columns, -scores), axis=1)
    is_usable = np.take_along_axis(scores, order, 1).T >= 0
    picks = list(dict.fromkeys(np.take_along_axis(columns, order, 1).T[is_usable].tolist()))
    if not picks:
        raise InputError("No probe varies and has values in most samples and in every class.")
    return np.sort(picks[:max_probes])
