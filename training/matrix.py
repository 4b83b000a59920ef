"""A cohort's betas, read a block of probes at a time so that they need not fit in memory."""

import logging
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import ProbeSet
from oncoserve.sample_ids import check_distinct
from schemas.methylation import Scale
from training.cpus import usable_cpus
from training.store.layout import StoredMatrix, in_blocks, is_store, write_store
from training.store.sources import (
    cohort_options,
    is_large,
    read_cohort,
    read_whole,
    warn_of_faults,
)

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
        return in_blocks(self.betas)

    def take(self, columns: NDArray[np.intp]) -> NDArray[np.float32]:
        return self.betas[:, columns]


def open_matrix(
    path: Path, *, probes: Sequence[str] | None = None, scale: Scale | None = None
) -> BetaMatrix:
    """Opens a store, a matrix, or a folder of files. With `probes`, it holds no others.

    Text goes through the service's own readers: into memory if it is small, and otherwise into
    a temporary store.
    """
    if is_store(path):
        if scale not in (None, "beta"):
            raise InputError(f"{path} is a store, which holds betas. Give --scale to `import`.")
        return StoredMatrix(path, probes)
    options = cohort_options(None if probes is None else ProbeSet(probes), scale)
    if path.is_dir() or is_large(path):
        return _import_for_now(path, options)
    profiles = warn_of_faults(read_whole(path, options))
    check_distinct(profiles.sample_ids)
    return MemoryMatrix(list(map(str, profiles.sample_ids)), profiles.probe_ids, profiles.betas)


def _import_for_now(path: Path, options: ReadOptions) -> StoredMatrix:
    logger.info("Importing %s for this run. `oncoserve-train import` does it once for all.", path)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="oncoserve-")))
        batches = read_cohort(path, options, scratch=folder, n_workers=usable_cpus())
        write_store(folder / "store", map(warn_of_faults, batches))
        matrix = StoredMatrix(folder / "store")
        weakref.finalize(matrix, cleanup.pop_all().close)
    return matrix
