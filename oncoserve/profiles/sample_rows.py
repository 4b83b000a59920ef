"""Reads a table with a row per sample and a column per probe.

A whole array is a line of a million cells. Only those that are wanted become strings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError, LimitError
from oncoserve.profiles.collector import Collector
from oncoserve.profiles.head import SamplesInRows
from oncoserve.profiles.lines import Line, Lines, RawLine
from oncoserve.profiles.numbers import parse_cells, spelling_of
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import CPG_ID, OTHER_PROBE_ID, cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import to_betas
from oncoserve.profiles.skim import Skimmer, delimiters_in
from schemas.order import MAX_ID_LENGTH

# In order of preference.
_SAMPLE_ID_HEADERS = re.compile(
    r"(sample.?id)|(sample(?:.?name)?)|(id(?:.ref)?|name|barcode|accession)", re.IGNORECASE
)
_NO_ROW = re.compile(rb'(?:[ \t,;|"]++|\xc2\xa0)*+\r?\n|# |```')
_FIRST_COLUMN = 4  # Holds the ids if no header says otherwise.
_LONGEST_CELL = 64 * 1024
_CELLS_AT_ONCE = 4096


class _Cells:
    def __init__(self, line: RawLine, delimiter: str, most: int) -> None:
        self.line = line
        self._delimiter = delimiter
        content = line.content
        text = np.frombuffer(content, np.uint8)[: -2 if content.endswith(b"\r\n") else -1]
        # Padding and empty quotes take a few bytes a cell, and each becomes an 8-byte position.
        if np.count_nonzero(text == ord(delimiter)) >= most or content.count(b'"') > 2 * most:
            raise LimitError(f"The row has over {most:,} cells.", line=line.number)
        delimiters = delimiters_in(text, ord(delimiter))
        self.starts = np.concatenate(([0], delimiters + 1))
        self._ends = np.append(delimiters, len(text))
        if (self._ends - self.starts).max() > _LONGEST_CELL:
            raise InputError("A cell is too long, or a quote is never closed.", line=line.number)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, column: int) -> str:
        return self.take(np.array([column]))[0].strip()

    def take(self, columns: NDArray[np.intp]) -> list[str]:
        content = self.line.content
        spans = zip(self.starts[columns].data, self._ends[columns].data, strict=True)
        raw = [content[start:end] for start, end in spans]
        cells = b"\n".join(raw).decode().split("\n") if raw else []
        return [self._unquoted(cell) if '"' in cell else cell for cell in cells]

    def n_empty_at_end(self) -> int:
        tail = self.line.content[-_LONGEST_CELL:]
        last = len(self.line.content) - len(tail) + len(tail.rstrip(b' \t,;|"\r\n')) - 1
        return len(self) - int(self.starts.searchsorted(last, side="right"))

    def _unquoted(self, cell: str) -> str:
        return self._delimiter.join(Line(self.line.number, cell).cells(self._delimiter))


@dataclass
class _Header:
    width: int
    least_width: int  # Without the empty cells that a spreadsheet may add.
    first_ids: list[str]
    n_cpgs: int
    n_others: int
    wanted: list[int] = field(default_factory=list)
    probe_ids: list[str] = field(default_factory=list)
    id_column: int | None = None


def _read_header(cells: _Cells, first_row: _Cells, options: ReadOptions) -> _Header:
    """Its columns are numbered as the rows' cells are."""
    # R's write.table leaves the row names' column unnamed.
    shift = int(len(first_row) == len(cells) + 1 and bool(first_row[-1] or _is_probe(cells[0])))
    skimmer = Skimmer(options.probes)
    kept = skimmer.kept(cells.line.content, cells.starts)
    options.budget.parse(len(kept))
    first_names = map(str.strip, cells.take(np.arange(min(len(cells), 100))))
    header = _Header(
        width=len(cells) + shift,
        least_width=len(cells) + shift,
        first_ids=list(filter(CPG_ID.fullmatch, first_names))[:3],
        n_cpgs=skimmer.dropped_cpgs,
        n_others=skimmer.dropped_others + shift,
    )
    id_columns = {} if _is_probe(cells[0]) and not shift else {_FIRST_COLUMN: 0}
    for part in np.array_split(kept, 1 + len(kept) // _CELLS_AT_ONCE):
        for column, name in zip((part + shift).data, map(str.strip, cells.take(part)), strict=True):
            if CPG_ID.fullmatch(name):
                header.n_cpgs += 1
                if options.wants(cpg_of(name)):
                    header.wanted.append(column)
                    header.probe_ids.append(name.lower())
            elif name or column == 0:
                header.n_others += 1
                if found := _SAMPLE_ID_HEADERS.fullmatch(name):
                    id_columns.setdefault(found.lastindex or 0, column)
    if id_columns:
        header.id_column = id_columns[min(id_columns)]
        header.n_others -= 1
    header.least_width -= cells.n_empty_at_end()
    return header


class SampleRowParser:
    def __init__(self, table: SamplesInRows, lines: Lines, options: ReadOptions) -> None:
        self._options = options
        self._scale = options.scale or "beta"
        most = options.budget.limits.columns
        rows = (
            _Cells(row, table.delimiter, most) for row in lines if not _NO_ROW.match(row.content)
        )
        header = _Cells(table.header, table.delimiter, most)
        first = next(rows, None)
        if first is None:
            raise InputError("The table has probe ids, and no values.", line=header.line.number)
        self._header = _read_header(header, first, options)
        self._wanted = np.array(self._header.wanted, np.intp)
        self._rows = map(self._sample, chain(iter([first]), rows))

    def batches(self, size: int | None = None) -> Iterator[Profiles]:
        header = self._header
        ignored = [f"columns of no CpG probe: {header.n_others}"] if header.n_others else []
        origin = Origin(
            layout="samples in rows",
            scale=self._scale,
            n_cpgs=header.n_cpgs,
            first_ids=header.first_ids,
            ignored=ignored,
        )
        most = size or self._options.budget.limits.samples + 1
        while samples := list(islice(self._rows, most)):
            self._options.check_sample_count(len(samples))
            collector = Collector([sample_id for sample_id, _ in samples])
            betas = to_betas(np.stack([values for _, values in samples]), self._scale)
            samples.clear()
            collector.add(header.probe_ids, betas.T, [None] * len(header.probe_ids))
            yield collector.finish(origin)

    def _sample(self, row: _Cells) -> tuple[str | None, NDArray[np.float32]]:
        header, line = self._header, row.line.number
        if len(row) < header.least_width or len(row) - row.n_empty_at_end() > header.width:
            cause = f"The row has {len(row)} cells, and the table has {header.width} columns."
            raise InputError(cause, line=line)
        self._options.budget.keep(len(self._wanted))
        values = parse_cells(row.take(self._wanted), [line], spelling_of(self._scale))
        sample_id = "" if header.id_column is None else row[header.id_column]
        return sample_id[: 2 * MAX_ID_LENGTH] or None, values


def _is_probe(name: str) -> bool:
    return bool(CPG_ID.fullmatch(name) or OTHER_PROBE_ID.match(name))
