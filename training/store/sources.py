"""Reads a matrix, or a folder of files, as batches of named samples."""

import gc
import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from loky import ProcessPoolExecutor
from tqdm import tqdm

from oncoserve.errors import InputError
from oncoserve.limits import COHORT_LIMITS, MIB, Budget
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import ProbeSet
from oncoserve.profiles.profiles import Profiles, joined
from oncoserve.profiles.read import read_files
from oncoserve.profiles.stream import stream_files
from oncoserve.streams import open_source
from schemas.methylation import Scale

# Above one sample's file from the largest array. The values of a smaller file fit in memory.
LARGE_FILE_BYTES = 48 * MIB

logger = logging.getLogger(__name__)


def cohort_options(probes: ProbeSet | None = None, scale: Scale | None = None) -> ReadOptions:
    return ReadOptions(probes=probes, scale=scale, budget=Budget(COHORT_LIMITS))


def is_large(path: Path) -> bool:
    return path.stat().st_size > LARGE_FILE_BYTES


def read_whole(path: Path, options: ReadOptions) -> Profiles:
    with _garbage_collector_paused(), open_source(path) as source:
        return joined(list(read_files(source, options)))


def read_cohort(
    path: Path, options: ReadOptions, *, scratch: Path, n_workers: int
) -> Iterator[Profiles]:
    """In a folder, a small file that can't be read is left out with a warning."""
    files = [path]
    if path.is_dir():
        files = sorted(f for f in path.iterdir() if f.is_file() and not f.name.startswith("."))
    small = [file for file in files if not is_large(file)]
    n_read = len(files) - len(small)
    for file in filter(is_large, files):
        logger.info("Reading %s.", file.name)
        with open_source(file) as source:
            yield from stream_files(source, options, scratch=scratch)
    results = _read_each(small, options, n_workers)
    for result in tqdm(results, total=len(small), unit="file", disable=None, delay=2):
        if isinstance(result, Profiles):
            n_read += 1
            yield result
        elif len(files) == 1:
            raise result
        else:
            logger.warning("Left out %s", result)
    if not n_read:
        raise InputError(f"{path} holds no file of betas. Its subfolders are not searched.")


def warn_of_faults(profiles: Profiles) -> Profiles:
    for sample_id, fault in zip(profiles.sample_ids, profiles.faults, strict=True):
        if fault:
            logger.warning("Sample %s has no usable values. %s", sample_id, fault)
    return profiles


@contextmanager
def _garbage_collector_paused() -> Iterator[None]:
    """Parsing makes millions of lists and no cycles; looking for some takes half of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _read_each(
    files: list[Path], options: ReadOptions, n_workers: int
) -> Iterator[Profiles | InputError]:
    """In order, and never far ahead of the caller."""
    if n_workers == 1 or sum(file.stat().st_size for file in files) <= LARGE_FILE_BYTES:
        yield from (_try_to_read(file, options) for file in files)
        return
    with ProcessPoolExecutor(n_workers) as pool:
        started: deque[Future[Profiles | InputError]] = deque()
        for file in files:
            started.append(pool.submit(_try_to_read, file, options))
            if len(started) > n_workers:
                yield started.popleft().result()
        yield from (future.result() for future in started)


def _try_to_read(path: Path, options: ReadOptions) -> Profiles | InputError:
    try:
        return read_whole(path, options)
    except InputError as error:
        return error
