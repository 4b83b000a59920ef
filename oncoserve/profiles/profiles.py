"""Samples' beta values, as every reader returns them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What a reader recognised."""

    layout: str
    scale: str
    n_cpgs: int
    first_ids: list[str]
    ignored: list[str]


@dataclass(frozen=True, kw_only=True)
class Profiles:
    sample_ids: list[str | None]
    probe_ids: list[str]
    betas: NDArray[np.float32]  # (n_samples, n_probes), from 0 to 1, NaN where missing.
    faults: list[str | None]  # Per sample: why its values are not betas. They are then all NaN.
    notes: list[list[str]]
    origin: Origin

    def align(self, probe_ids: Sequence[str]) -> NDArray[np.float32]:
        """Betas in the order of `probe_ids`. An absent probe is NaN: 0 would mean unmethylated."""
        column_of = {probe: column for column, probe in enumerate(self.probe_ids)}
        columns = np.array([column_of.get(probe, -1) for probe in probe_ids])
        aligned = np.full((len(self.sample_ids), len(probe_ids)), np.nan, np.float32)
        aligned[:, columns >= 0] = self.betas[:, columns[columns >= 0]]
        return aligned
