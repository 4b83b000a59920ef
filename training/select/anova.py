"""The supervised selector: one-way ANOVA, and a least difference between two classes' means."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from training.select.moments import Moments

MAX_P = 0.01


def f_test(moments: Moments) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each probe's F and p, over the samples that have it. NaN where there are too few."""
    explained = np.einsum("gp,gp->p", moments.sums, moments.means)
    within = np.maximum(moments.squares - explained, 1e-12)
    between = np.maximum(moments.variance * moments.n_seen - within, 0)
    degrees = len(moments.sizes) - 1, moments.n_seen - len(moments.sizes)
    f = between / degrees[0] / within * degrees[1]
    return f, special.fdtrc(*degrees, f)


def rank_by_anova(moments: Moments, min_difference: float) -> tuple[NDArray[np.intp], int]:
    """The usable probes, best first, and how many at the front pass both tests."""
    columns = moments.usable()
    f, p = f_test(moments)
    passes = ((p < MAX_P) & (np.ptp(moments.means, axis=0) >= min_difference))[columns]
    return columns[np.lexsort((-f[columns], ~passes))], int(passes.sum())
