"""Converts values to betas, and recognises values that are something else."""

import numpy as np
from numpy.typing import NDArray

from schemas.methylation import Scale

# Batch correction leaves real betas a little outside 0 to 1.
CLIP_MARGIN = 0.15
MAX_DETECTION_P = 0.01
_ILLUMINA_OFFSET = 100
_VALUES_TO_JUDGE = 20


def to_betas(values: NDArray[np.float32], scale: Scale) -> NDArray[np.float32]:
    if scale == "m-value":
        with np.errstate(over="ignore"):
            return np.asarray(1 / (1 + np.exp2(-values)), np.float32)
    if scale == "percent":
        return values / np.float32(100)
    if scale == "shifted":
        return values + np.float32(0.5)
    return values


def from_intensities(
    methylated: NDArray[np.float32], unmethylated: NDArray[np.float32]
) -> NDArray[np.float32]:
    methylated, unmethylated = np.maximum(methylated, 0), np.maximum(unmethylated, 0)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(methylated / (methylated + unmethylated + _ILLUMINA_OFFSET), np.float32)


def is_out_of_range(betas: NDArray[np.float32]) -> NDArray[np.bool_]:
    return (betas < -CLIP_MARGIN) | (betas > 1 + CLIP_MARGIN)


def may_not_be_betas(betas: NDArray[np.float32]) -> list[int]:
    """A quick test that gives the numbers of samples. The others' values are good as they are."""
    is_tiny = betas < MAX_DETECTION_P
    is_outside = (betas < 0) | (betas > 1)
    if np.count_nonzero(is_tiny) < _VALUES_TO_JUDGE // 2 and not np.count_nonzero(is_outside):
        return []
    # NaN counts for neither side.
    is_mostly_tiny = np.add.reduce(is_tiny, 1) > np.add.reduce(betas >= MAX_DETECTION_P, 1)
    return np.flatnonzero(is_outside.any(axis=1) | is_mostly_tiny).tolist()


def were_betas(from_m_values: NDArray[np.float32]) -> NDArray[np.bool_]:
    """For each sample. Taken for M-values, betas all come out between 1/2 and 2/3."""
    n_values = np.count_nonzero(~np.isnan(from_m_values), axis=1)
    n_within = np.count_nonzero((from_m_values >= 0.5) & (from_m_values < 0.667), axis=1)
    return np.asarray((n_values >= _VALUES_TO_JUDGE) & (n_within == n_values), np.bool_)


def other_scale(betas: NDArray[np.float32]) -> str | None:
    """What one sample's values look like, if as a whole they are not betas."""
    values = betas[~np.isnan(betas)]
    # An array's background keeps even unmethylated CpGs above 0.01.
    if len(values) >= _VALUES_TO_JUDGE and np.mean(np.abs(values) < MAX_DETECTION_P) > 0.9:
        return "detection p-values, as nearly all are under 0.01"
    if not len(values) or np.mean(is_out_of_range(values)) < 0.1:
        return None
    low, high = values.min(), values.max()
    if low >= -0.5 - CLIP_MARGIN and high <= 0.5 + CLIP_MARGIN:
        return "betas shifted by -0.5; if so, set scale=shifted"
    if low < 0 and np.median(np.abs(values)) < 10:
        return "M-values; if so, set scale=m-value"
    if low >= 0 and high <= 100:
        return "percentages; if so, set scale=percent"
    return "intensities or counts"
