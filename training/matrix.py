"""A cohort's betas, read a block of probes at a time so that they need not fit in memory."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from oncoserve.limits import COHORT_LIMITS
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import ProbeSet
from oncoserve.profiles.read import read_profiles
from oncoserve.sample_ids import check_distinct, name_samples
from oncoserve.streams import open_source
from schemas.methylation import Scale

_VALUES_PER_BLOCK = 4_000_000

logger = logging.getLogger(__name__)


class BetaMatrix(Protocol):
    """Arrays are (n_samples, n_probes), from 0 to 1, with NaN where a value is missing."""

    @property
    def sample_ids(self) -> Sequence[str]: ...

    @property
    def probe_ids(self) -> Sequence[str]: ...

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """All samples, for each run of probes in turn."""

    def take(self, columns: NDArray[np.intp]) -> NDArray[np.float32]:
        """All samples, for these probes in this order."""


@dataclass(frozen=True)
class MemoryMatrix:
    sample_ids: Sequence[str]
    probe_ids: Sequence[str]
    betas: NDArray[np.float32]

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        width = max(1, _VALUES_PER_BLOCK // len(self.sample_ids))
        for start in range(0, len(self.probe_ids), width):
            yield self.betas[:, start : start + width]

    def take(self, columns: NDArray[np.intp]) -> NDArray[np.float32]:
        return self.betas[:, columns]


def open_matrix(
    path: Path, *, probes: Sequence[str] | None = None, scale: Scale | None = None
) -> BetaMatrix:
    """Reads with the service's own readers. With `probes`, the matrix holds no others."""
    options = ReadOptions(
        probes=None if probes is None else ProbeSet(probes), scale=scale, limits=COHORT_LIMITS
    )
    with open_source(path) as source, source.named_in_errors():
        profiles = read_profiles(source.stream, options)
        sample_ids = name_samples(profiles.sample_ids, requested=None, file_stem=source.stem)
        check_distinct(sample_ids)
    for sample_id, fault in zip(sample_ids, profiles.faults, strict=True):
        if fault:
            logger.warning("Sample %s has no usable values. %s", sample_id, fault)
    return MemoryMatrix([str(name) for name in sample_ids], profiles.probe_ids, profiles.betas)
