"""Reads a table that is larger than memory, a few samples at a time.

The parsers and the checks are those of `read_profiles`, so the values are too.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from oncoserve.profiles.collector import Collector
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probe_rows import ProbeRowParser
from oncoserve.profiles.profiles import Profiles
from oncoserve.profiles.read import named, open_profiles, profile_files
from oncoserve.profiles.sample_rows import SampleRowParser
from oncoserve.streams import Source

BATCH_SAMPLES = 64
_VALUES_PER_TILE = 8_000_000


def stream_files(
    source: Source, options: ReadOptions, *, scratch: Path | None = None
) -> Iterator[Profiles]:
    """As `read_files`, in batches."""
    for file in profile_files(source, options):
        with file.named_in_errors():
            for batch in read_batches(file.stream, options, scratch=scratch):
                yield named(batch, file)


def read_batches(
    stream: IO[bytes], options: ReadOptions, *, scratch: Path | None = None
) -> Iterator[Profiles]:
    """The samples in order. A table with probes in rows takes 4 bytes a value in `scratch`."""
    opened = open_profiles(stream, options)
    if isinstance(opened, ProbeRowParser):
        with tempfile.TemporaryFile(dir=scratch) as file:
            yield from _by_sample(opened, file)
    elif isinstance(opened, SampleRowParser):
        yield from opened.batches(BATCH_SAMPLES)
    else:
        yield opened


def read_sample_ids(stream: IO[bytes], options: ReadOptions) -> list[str | None]:
    """Of a table with probes in rows, this reads only the head."""
    sample_ids = []
    for file in profile_files(Source(stream), options):
        opened = open_profiles(file.stream, options)
        batches = opened.batches(BATCH_SAMPLES) if isinstance(opened, SampleRowParser) else [opened]
        sample_ids += [name for batch in batches for name in batch.sample_ids]
    return sample_ids


def _by_sample(parser: ProbeRowParser, file: IO[bytes]) -> Iterator[Profiles]:
    """A sample is judged on all of its values, so the table is turned on disk first."""
    probe_ids: list[str] = []
    line_numbers: list[int] = []
    turned = _TurnedTable(file, len(parser.sample_ids))
    for block in parser.blocks():
        probe_ids += block.probe_ids
        line_numbers += block.lines
        if block.undetected is not None:
            block.betas[block.undetected] = np.nan
        turned.add(block.betas)

    # With no last batch of one or two: a batch in which every sample is faulty is an error.
    n_samples = len(parser.sample_ids)
    for samples in np.array_split(np.arange(n_samples), -(-n_samples // BATCH_SAMPLES)):
        start, stop = int(samples[0]), int(samples[-1]) + 1
        yield _checked(parser, slice(start, stop), turned, probe_ids, line_numbers)


def _checked(
    parser: ProbeRowParser,
    samples: slice,
    turned: "_TurnedTable",
    probe_ids: Sequence[str],
    line_numbers: Sequence[int],
) -> Profiles:
    collector = Collector(parser.sample_ids[samples])
    collector.add(probe_ids, turned.read(samples).T, line_numbers)
    try:
        return collector.finish(parser.origin())
    except InputError as error:
        error.args = (f"Samples {samples.start + 1} to {samples.stop}: {error}",)
        raise


class _TurnedTable:
    """Takes rows of probes and gives rows of samples, by way of tiles in a file."""

    def __init__(self, file: IO[bytes], n_samples: int) -> None:
        self._file = file
        self._n_samples = n_samples
        self._waiting: list[NDArray[np.float32]] = []
        self._n_waiting = 0
        self._widths: list[int] = []

    def add(self, betas: NDArray[np.float32]) -> None:
        self._waiting.append(betas)
        self._n_waiting += betas.size
        if self._n_waiting >= _VALUES_PER_TILE:
            self._write_tile()

    def read(self, samples: slice) -> NDArray[np.float32]:
        if self._waiting:
            self._write_tile()
        betas = np.empty((samples.stop - samples.start, sum(self._widths)), np.float32)
        start = 0
        for width in self._widths:
            self._file.seek(betas.itemsize * (start * self._n_samples + samples.start * width))
            tile = self._file.read(betas.itemsize * len(betas) * width)
            betas[:, start : start + width] = np.frombuffer(tile, np.float32).reshape(-1, width)
            start += width
        return betas

    def _write_tile(self) -> None:
        tile = np.concatenate(self._waiting)
        self._file.write(tile.T.tobytes())
        self._widths.append(len(tile))
        self._waiting, self._n_waiting = [], 0
