"""Splits samples by patient, keeping each class's share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Split:
    train: NDArray[np.intp]
    test: NDArray[np.intp]


def deal(labels: NDArray[np.int64], patients: NDArray[np.int64], seed: int) -> NDArray[np.intp]:
    """Each sample's patient's place in a shuffled order that runs class by class.

    Any regular pattern over these places is a stratified split by patient. Unlike scikit-learn's
    splitters, that holds for classes with fewer patients than folds.
    """
    patients = np.unique(patients, return_inverse=True)[1]
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
    # A patient with samples of several classes goes with the rarest.
    stratum = np.full(patients.max() + 1, len(rarity))
    np.minimum.at(stratum, patients, rarity[labels])
    order = np.lexsort((np.random.default_rng(seed).random(len(stratum)), stratum))
    return np.argsort(order)[patients]


def folds(
    labels: NDArray[np.int64], patients: NDArray[np.int64], *, n_folds: int, seed: int
) -> list[Split]:
    fold = deal(labels, patients, seed) % n_folds
    return [Split(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def holdout(
    labels: NDArray[np.int64], patients: NDArray[np.int64], *, test_share: float, seed: int
) -> Split:
    offset = np.random.default_rng(seed).random()
    is_test = (deal(labels, patients, seed) * test_share + offset) % 1 < test_share
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))
