"""The selectors that need one pass: ANOVA, the most variable probes, and a random baseline."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from training.cohort import Cohort
from training.select.anova import MAX_P, rank_by_anova
from training.select.moments import Moments
from training.select.settings import MAX_PROBES

_SMALL_PANEL = 100


class Lists(NamedTuple):
    """Columns of the matrix: for the pan-cancer net, and for the malignancy net."""

    probes: NDArray[np.intp]
    union: NDArray[np.intp]


def by_anova(
    cohort: Cohort, *, min_difference: float, min_probes: int, max_probes: int | None
) -> Lists:
    """The union adds the probes that tell tumours from normals.

    If fewer than `min_probes` pass, those with the next highest F fill the list.
    """
    if len(cohort.classes) < 2:
        raise InputError("ANOVA needs two labels or more. Name another column with --label.")

    def passing(classes: NDArray[np.generic]) -> NDArray[np.intp]:
        groups = [cohort.rows[classes == each] for each in np.unique(classes)]
        ranked, n_passing = rank_by_anova(Moments.of(cohort.matrix, groups), min_difference)
        return np.sort(
            ranked[: min(max(n_passing, min_probes), max_probes or max(MAX_PROBES, min_probes))]
        )

    probes = union = passing(cohort.labels)
    if not len(probes):
        raise InputError(
            f"No probe has p < {MAX_P} and a difference of {min_difference} between two classes' "
            "mean betas. Lower --min-difference."
        )
    if cohort.is_normal.any() and not cohort.is_normal.all():
        union = np.union1d(probes, passing(cohort.is_normal))
    return Lists(probes, union)


def by_variance(cohort: Cohort, *, min_probes: int, max_probes: int | None) -> Lists:
    ranked = Moments.of(cohort.matrix, [cohort.rows]).most_variable()
    return _head(ranked, min_probes, max_probes)


def at_random(cohort: Cohort, *, min_probes: int, max_probes: int | None, seed: int) -> Lists:
    usable = Moments.of(cohort.matrix, [cohort.rows]).usable()
    return _head(np.random.default_rng(seed).permutation(usable), min_probes, max_probes)


def _head(ranked: NDArray[np.intp], min_probes: int, max_probes: int | None) -> Lists:
    """With no test to pass, half of the probes stay, as in the GA; a small panel stays whole."""
    size = max_probes or max(min(len(ranked) // 2, MAX_PROBES), min_probes or _SMALL_PANEL)
    probes = np.sort(ranked[:size])
    return Lists(probes, probes)
