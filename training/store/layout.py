"""The store: a Zarr array of samples by probes, whose attributes name both."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import zarr
from numpy.typing import NDArray
from pydantic import BaseModel
from zarr.codecs import Crc32cCodec

from oncoserve.errors import InputError
from oncoserve.profiles.profiles import Profiles
from oncoserve.profiles.stream import BATCH_SAMPLES
from oncoserve.sample_ids import check_distinct

# 1 MiB. Import writes a row of chunks at a time, and trainers read a column of them.
_CHUNK_PROBES = 4096
_VALUES_PER_BLOCK = 4_000_000


class _Attributes(BaseModel):
    oncoserve_store: Literal[1]
    sample_ids: list[str]
    probe_ids: list[str]
    n_chunks: int  # Zarr reads a lost chunk as missing values, so they are counted.


class StoredMatrix:
    """A `BetaMatrix` that holds one column of chunks in memory at a time."""

    def __init__(self, path: Path, probes: Sequence[str] | None = None) -> None:
        self._path = path
        try:
            self._array = zarr.open_array(path, mode="r")
            attributes = _Attributes.model_validate(self._array.attrs.asdict())
        except ValueError as error:
            raise InputError(f"{path} is no store that this version's `import` wrote.") from error
        if self._array.nchunks_initialized < attributes.n_chunks:
            raise InputError(f"{path} has lost some of its chunks. Copy or import it again.")
        wanted = set(attributes.probe_ids if probes is None else probes)
        self._columns = np.flatnonzero([probe in wanted for probe in attributes.probe_ids])
        self.sample_ids = attributes.sample_ids
        self.probe_ids = [attributes.probe_ids[column] for column in self._columns]

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        for _, betas in self._read(self._columns):
            yield from in_blocks(betas)

    def take(self, columns: NDArray[np.intp]) -> NDArray[np.float32]:
        taken = np.empty((len(self.sample_ids), len(columns)), np.float32)
        for places, betas in self._read(self._columns[columns]):
            taken[:, places] = betas
        return taken

    def _read(
        self, columns: NDArray[np.intp]
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float32]]]:
        """For each column of chunks: the places in `columns` that it holds, and their betas."""
        width = self._array.chunks[1]
        for start in np.unique(columns // width) * width:
            places = np.flatnonzero((start <= columns) & (columns < start + width))
            try:
                betas = np.asarray(self._array[:, start : start + width], np.float32)
            except ValueError as error:
                raise InputError(f"{self._path} is damaged. Copy or import it again.") from error
            yield places, betas.take(columns[places] - start, axis=1)


def in_blocks(betas: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
    """Runs of probes, small enough that a trainer can make several copies of each."""
    width = max(1, _VALUES_PER_BLOCK // len(betas))
    return (betas[:, start : start + width] for start in range(0, betas.shape[1], width))


def is_store(path: Path) -> bool:
    return (path / "zarr.json").is_file()


def write_store(path: Path, batches: Iterable[Profiles]) -> None:
    """The store has every probe of any batch, and NaN where a sample's array lacks one."""
    writer = _Writer(path)
    for batch in batches:
        writer.add(batch)
    writer.finish()


class _Writer:
    def __init__(self, path: Path) -> None:
        self._array = zarr.create_array(
            path,
            shape=(0, 0),
            chunks=(BATCH_SAMPLES, _CHUNK_PROBES),
            dtype="float32",
            fill_value=np.nan,
            # A checksum alone: the low bits of betas are noise, which doesn't compress.
            compressors=Crc32cCodec(),
            dimension_names=("sample", "probe"),
        )
        self._sample_ids: list[str] = []
        self._column_of: dict[str, int] = {}
        self._last_probe_ids: list[str] = []
        self._last_columns = np.empty(0, np.intp)
        self._waiting: list[tuple[NDArray[np.intp], NDArray[np.float32]]] = []

    def add(self, batch: Profiles) -> None:
        self._sample_ids += map(str, batch.sample_ids)
        check_distinct(self._sample_ids)
        if batch.probe_ids != self._last_probe_ids:
            known = self._column_of
            columns = [known.setdefault(probe, len(known)) for probe in batch.probe_ids]
            self._last_probe_ids, self._last_columns = batch.probe_ids, np.array(columns, np.intp)
        for betas in batch.betas:
            self._waiting.append((self._last_columns, betas.copy()))
            if len(self._waiting) == BATCH_SAMPLES:
                self._write_waiting()

    def finish(self) -> None:
        self._write_waiting()
        attributes = _Attributes(
            oncoserve_store=1,
            sample_ids=self._sample_ids,
            probe_ids=list(self._column_of),
            n_chunks=self._array.nchunks_initialized,
        )
        self._array.update_attributes(attributes.model_dump())

    def _write_waiting(self) -> None:
        rows = np.full((len(self._waiting), len(self._column_of)), np.nan, np.float32)
        for row, (columns, betas) in zip(rows, self._waiting, strict=True):
            row[columns] = betas
        self._waiting.clear()
        start = self._array.shape[0]
        self._array.resize((start + len(rows), rows.shape[1]))
        if rows.size:
            self._array[start:] = rows
