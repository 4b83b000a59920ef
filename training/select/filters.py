"""The selectors that need one pass: ANOVA, and two baselines that use no labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from training.cohort import Cohort
from training.select.anova import MAX_P, rank_by_anova
from training.select.moments import Moments


class Lists(NamedTuple):
    """Columns of the matrix: for the pan-cancer net, and for the malignancy net."""

    probes: NDArray[np.intp]
    union: NDArray[np.intp]


def by_anova(cohort: Cohort, *, min_difference: float, min_probes: int, max_probes: int) -> Lists:
    """The union adds the probes that tell tumours from normals.

    If fewer than `min_probes` pass, those with the next highest F fill the list.
    """
    if len(cohort.classes) < 2:
        raise InputError("ANOVA needs two labels or more. Name another column with --label.")

    def passing(classes: NDArray[np.generic]) -> NDArray[np.intp]:
        groups = [cohort.rows[classes == each] for each in np.unique(classes)]
        ranked, n_passing = rank_by_anova(Moments.of(cohort.matrix, groups), min_difference)
        return np.sort(ranked[: min(max(n_passing, min_probes), max_probes)])

    probes = union = passing(cohort.labels)
    if not len(probes):
        raise InputError(
            f"No probe has p < {MAX_P} and a difference of {min_difference} between two classes' "
            "mean betas. Lower --min-difference."
        )
    if cohort.is_normal.any() and not cohort.is_normal.all():
        union = np.union1d(probes, passing(cohort.is_normal))
    return Lists(probes, union)


def by_variance(cohort: Cohort, *, max_probes: int) -> Lists:
    probes = np.sort(Moments.of(cohort.matrix, [cohort.rows]).most_variable()[:max_probes])
    return Lists(probes, probes)


def at_random(cohort: Cohort, *, max_probes: int, seed: int) -> Lists:
    usable = Moments.of(cohort.matrix, [cohort.rows]).usable()
    probes = np.sort(np.random.default_rng(seed).permutation(usable)[:max_probes])
    return Lists(probes, probes)
