"""The samples' Gram matrix over a chromosome's probes: all that clustering needs of them.

Betas are rounded to 256 levels, so the matrix is whole numbers and every update is exact. That
is why a result can't depend on the worker, its BLAS, or the relative that an update starts from.
"""

import threading
from collections import deque

import numpy as np
from numpy.typing import NDArray

# 1,024 products of two levels add up to at most 2**24, which float32 holds exactly.
_PROBES_PER_PRODUCT = 1024
_CACHE_BYTES = 256 << 20
_MOST_CACHED = 256


def to_levels(betas: NDArray[np.float32]) -> NDArray[np.int8]:
    """(n_samples, n_probes) to (n_probes, n_samples). A gap takes its probe's mean."""
    seen = ~np.isnan(betas)
    levels = np.where(seen, np.rint(betas * 255), 0).astype(np.int64)
    means = np.rint(levels.sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    return (np.where(seen, levels, means) - 128).T.astype(np.int8)


class Grams:
    """Gives a chromosome's matrix as an update of its nearest recent relative's."""

    def __init__(self, levels: NDArray[np.int8]) -> None:
        self._levels = levels
        n_probes, n_samples = levels.shape
        empty = np.zeros((n_samples, n_samples), np.int64)
        self._origin = (np.packbits(np.zeros(n_probes, np.bool_)), empty)
        self._recent: deque[tuple[NDArray[np.uint8], NDArray[np.int64]]] = deque(
            maxlen=min(_MOST_CACHED, _CACHE_BYTES // empty.nbytes)
        )
        self._lock = threading.Lock()

    def of(self, chromosome: NDArray[np.uint8]) -> NDArray[np.int64]:
        """`chromosome` is a bit per probe, packed. The caller must not change the matrix."""
        with self._lock:
            known = [self._origin, *self._recent]
        distances = np.bitwise_count(np.array([bits for bits, _ in known]) ^ chromosome).sum(1)
        relative, start = known[distances.argmin()]
        gram: NDArray[np.int64] = start.copy()
        for change, bits in (
            (np.add, chromosome & ~relative),
            (np.subtract, relative & ~chromosome),
        ):
            probes = np.flatnonzero(np.unpackbits(bits))
            for first in range(0, len(probes), _PROBES_PER_PRODUCT):
                rows = self._levels[probes[first : first + _PROBES_PER_PRODUCT]].astype(np.float32)
                change(gram, rows.T @ rows, out=gram, dtype=np.int64, casting="unsafe")
        with self._lock:
            self._recent.append((chromosome, gram))
        return gram
