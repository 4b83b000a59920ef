"""Per-probe sums by group of samples, from one pass over the matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from training.matrix import BetaMatrix


@dataclass(frozen=True)
class Moments:
    """`counts` and `sums` are (n_groups, n_probes); `squares` is summed over the groups."""

    sizes: NDArray[np.intp]
    counts: NDArray[np.int32]
    sums: NDArray[np.float64]
    squares: NDArray[np.float64]

    @classmethod
    def of(cls, matrix: BetaMatrix, groups: Sequence[NDArray[np.intp]]) -> "Moments":
        """A group is its samples' rows of the matrix. No other row counts."""
        counts = np.zeros((len(groups), len(matrix.probe_ids)), np.int32)
        sums, squares = np.zeros(counts.shape), np.zeros(counts.shape[1])
        start = 0
        for block in matrix.blocks():
            columns = slice(start, start + block.shape[1])
            start = columns.stop
            for group, rows in enumerate(groups):
                betas = block[rows].astype(np.float64, order="C")
                is_missing = np.isnan(betas)
                betas[is_missing] = 0
                counts[group, columns] = len(rows) - is_missing.sum(axis=0)
                sums[group, columns] = betas.sum(axis=0)
                squares[columns] += np.square(betas, out=betas).sum(axis=0)
        return cls(np.array([len(rows) for rows in groups]), counts, sums, squares)

    @cached_property
    def means(self) -> NDArray[np.float64]:
        return self.sums / np.maximum(self.counts, 1)

    @cached_property
    def n_seen(self) -> NDArray[np.int64]:
        return np.asarray(self.counts.sum(axis=0, dtype=np.int64))

    @cached_property
    def variance(self) -> NDArray[np.float64]:
        n_seen = np.maximum(self.n_seen, 1)
        return np.asarray(self.squares / n_seen - (self.sums.sum(axis=0) / n_seen) ** 2)

    def usable(self) -> NDArray[np.intp]:
        """Probes that vary, and that most samples and every group have: a probe that one group
        lacks would tell the group by its absence."""
        is_common = (self.n_seen >= 0.8 * self.sizes.sum()) & self.counts.all(axis=0)
        columns = np.flatnonzero(is_common & (self.variance > 1e-6))
        if not len(columns):
            raise InputError("No probe varies and has values in most samples and in every group.")
        return columns

    def most_variable(self) -> NDArray[np.intp]:
        """The usable probes, from the most variable to the least."""
        columns = self.usable()
        return columns[np.argsort(-self.variance[columns], kind="stable")]
