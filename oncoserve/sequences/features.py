"""A sequence as an image, and its HOG features (Adetiba and Olugbara 2015, PLoS ONE 10:e0143542).

Training and serving both call `network_input`. docs/rbf.md has the choices made here.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from oncoserve.sequences.bases import indexes
from schemas.sequence import FeatureSet, Transform

WINDOW = 200
OVERLAP = 50
N_BINS = 9
N_HOG = 2 * 2 * N_BINS
N_INPUTS: dict[FeatureSet, int] = {"paper": N_HOG, "relative": 2 * N_HOG}

# Columns are A, C, G and T.
_MATRICES: dict[Transform, NDArray[np.float64]] = {
    # Purine against pyrimidine, amino against keto, weak against strong.
    "z-curve": np.array([[1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float64),
    "tetrahedron": np.array([[0, -1, -1, 2], [0, 1, -1, 0], [3, -1, -1, -1]])
    * np.array([[np.sqrt(2)], [np.sqrt(6)], [1]])
    / 3,
}
_LUMA = np.array([0.2989, 0.5870, 0.1140])  # ITU-R BT.601, as in MATLAB's rgb2gray.


def voss(sequence: str) -> NDArray[np.float64]:
    """Indicators of A, C, G and T, of shape (4, length). An ambiguous base has none."""
    return np.eye(4, 5)[:, indexes(sequence)]


def signals(sequence: str, transform: Transform) -> NDArray[np.float64]:
    """The affine transform of the Voss indicators, of shape (3, length)."""
    return _MATRICES[transform] @ voss(sequence)


def colour_image(
    sequence: str, transform: Transform, *, window: int = WINDOW, overlap: int = OVERLAP
) -> NDArray[np.uint8]:
    """One window in each row: shape (n_windows, window, 3). The last row is filled with N."""
    return _palette(transform)[_windows(sequence, window, overlap)]


def grey_image(
    sequence: str, transform: Transform, *, window: int = WINDOW, overlap: int = OVERLAP
) -> NDArray[np.float64]:
    """`colour_image` in whole grey levels from 0 to 255."""
    levels: NDArray[np.float64] = np.rint(_palette(transform) @ _LUMA)
    return levels[_windows(sequence, window, overlap)]


def hog_features(image: NDArray[np.float64]) -> NDArray[np.float32]:
    """One block of 2 x 2 cells that covers the whole image, with 9 bins a cell and unit length."""
    from skimage.feature import hog  # Slow to import, and a partial read never needs it.

    # scikit-image drops an odd last row or column, and a variant in it would go unseen.
    height, width = image.shape
    even = np.pad(image, ((0, height % 2), (0, width % 2)), mode="edge")
    features: NDArray[np.float64] = hog(
        even,
        orientations=N_BINS,
        pixels_per_cell=(even.shape[0] // 2, even.shape[1] // 2),
        cells_per_block=(2, 2),
        block_norm="L2",
    )
    return features.astype(np.float32)


def network_input(
    sequence: str, reference: str, *, transform: Transform, features: FeatureSet
) -> NDArray[np.float32]:
    """`paper`: the sequence's HOG. `relative`: the reference's, then that of the difference."""
    if features == "paper":
        return hog_features(grey_image(sequence, transform))
    length = max(len(sequence), len(reference))
    # Laid side by side from the 5' end and again from the 3' end, so that an indel anywhere shifts
    # the whole image, while a substitution stays one spot.
    difference = np.add.reduce(
        [
            grey_image(justify(sequence, length, "N"), transform)
            - grey_image(justify(reference, length, "N"), transform)
            for justify in (str.ljust, str.rjust)
        ]
    )
    return np.concatenate([_reference_hog(reference, transform), hog_features(difference)])


@lru_cache(maxsize=64)
def _reference_hog(reference: str, transform: Transform) -> NDArray[np.float32]:
    return hog_features(grey_image(reference, transform))


def _palette(transform: Transform) -> NDArray[np.uint8]:
    """The colours of A, C, G, T and N: each signal's range is stretched to 0-255."""
    values = signals("ACGTN", transform).T
    colours: NDArray[np.float64] = 255 * (values - values.min(axis=0)) / np.ptp(values, axis=0)
    return np.rint(colours).astype(np.uint8)


def _windows(sequence: str, window: int, overlap: int) -> NDArray[np.uint8]:
    step = window - overlap
    n_windows = max(1, -(-(len(sequence) - overlap) // step))
    padded = indexes(sequence.ljust(overlap + n_windows * step, "N"))
    return np.lib.stride_tricks.sliding_window_view(padded, window)[::step]
