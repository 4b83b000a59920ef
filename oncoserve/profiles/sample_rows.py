"""Reads a table with a row per sample and a column per probe.

A whole array is a line of a million cells. Only those that are wanted become strings.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError, LimitError
from oncoserve.profiles.collector import Collector
from oncoserve.profiles.head import SamplesInRows
from oncoserve.profiles.lines import Line, Lines, RawLine
from oncoserve.profiles.numbers import parse_rows, spelling_of
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import CPG_ID, OTHER_PROBE_ID, cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import to_betas
from oncoserve.profiles.skim import Skimmer, delimiters_in

# In order of preference.
_SAMPLE_ID_HEADERS = re.compile(
    r"(sample.?id)|(sample(?:.?name)?)|(id(?:.ref)?|name|barcode|accession)", re.IGNORECASE
)
_NO_ROW = re.compile(rb'(?:[ \t,;|"]++|\xc2\xa0)*+\n|# ')
_LONGEST_CELL = 1024


class _Cells:
    def __init__(self, line: RawLine, delimiter: str, most: int) -> None:
        self.line = line
        self._delimiter = delimiter
        content = line.content
        text = np.frombuffer(content, np.uint8)[:-1]
        # Padding and empty quotes take a few bytes a cell, and each becomes an 8-byte position.
        if np.count_nonzero(text == ord(delimiter)) > most or content.count(b'"') > 2 * most:
            raise LimitError(f"The row has over {most:,} cells.", line=line.number)
        delimiters = delimiters_in(text, ord(delimiter))
        self.starts = np.concatenate(([0], delimiters + 1))
        self._ends = np.append(delimiters, len(text))
        if (self._ends - self.starts).max() > _LONGEST_CELL * 64:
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

    def is_empty_from(self, column: int) -> bool:
        return column >= len(self) or bool(_NO_ROW.match(self.line.content, self.starts[column]))

    def _unquoted(self, cell: str) -> str:
        return self._delimiter.join(Line(self.line.number, cell).cells(self._delimiter))


class SampleRowParser:
    def __init__(self, table: SamplesInRows, lines: Lines, options: ReadOptions) -> None:
        self._options = options
        self._scale = options.scale or "beta"
        most = options.budget.limits.columns
        rows = (_Cells(line, table.delimiter, most) for line in lines if _is_row(line))
        header = _Cells(table.header, table.delimiter, most)
        self._read_header(header)
        self._width = len(header)
        first = next(rows, None)
        if first is None:
            raise InputError("The table has probe ids, and no values.", line=table.header.number)
        if len(first) == len(header) + 1 and (first[-1] or CPG_ID.fullmatch(header[0])):
            # R's write.table leaves the row names' column unnamed.
            self._width += 1
            self._wanted += 1
            self._id_column = 0 if self._id_column is None else self._id_column + 1
            self._n_others += self._id_column > 0
        elif self._id_column is None and not _is_probe(header[0]):
            self._id_column = 0
        self._least_width = self._width
        while (
            not header[self._least_width - self._width - 1] and self._width - self._least_width < 99
        ):
            self._least_width -= 1
        self._n_others -= self._id_column is not None and self._width == len(header)
        self._rows = chain([first], rows)

    def _read_header(self, header: _Cells) -> None:
        skimmer = Skimmer(self._options.probes)
        kept = skimmer.kept(header.line.content, header.starts)
        self._options.budget.parse(len(kept))
        self._n_cpgs, self._n_others = skimmer.dropped_cpgs, skimmer.dropped_others
        self._probe_ids: list[str] = []
        wanted = []
        id_columns: dict[int, int] = {}
        for part in np.array_split(kept, 1 + len(kept) // _LONGEST_CELL):
            for column, name in zip(part.tolist(), map(str.strip, header.take(part)), strict=True):
                if not CPG_ID.fullmatch(name):
                    self._n_others += 1
                    if found := _SAMPLE_ID_HEADERS.fullmatch(name):
                        id_columns.setdefault(found.lastindex or 0, column)
                    continue
                self._n_cpgs += 1
                if self._options.wants(cpg_of(name)):
                    wanted.append(column)
                    self._probe_ids.append(name)
        self._wanted = np.array(wanted, np.intp)
        self._id_column = id_columns[min(id_columns)] if id_columns else None
        first_names = map(str.strip, header.take(np.arange(min(len(header), 100))))
        self._first_ids = list(filter(CPG_ID.fullmatch, first_names))[:3]

    def batches(self, size: int | None = None) -> Iterator[Profiles]:
        for first in self._rows:
            sample_ids, values = [], []
            for row in chain([first], islice(self._rows, size and size - 1)):
                sample_ids.append(self._sample_id(row))
                self._options.check_sample_count(len(sample_ids))
                self._options.budget.keep(len(self._wanted))
                cells = row.take(self._wanted)
                values.append(parse_rows([cells], [row.line.number], spelling_of(self._scale)))
            collector = Collector(sample_ids)
            betas = to_betas(np.concatenate(values), self._scale)
            collector.add(self._probe_ids, betas.T, [None] * len(self._probe_ids))
            yield collector.finish(self._origin())

    def _sample_id(self, row: _Cells) -> str | None:
        if len(row) < self._least_width or not row.is_empty_from(self._width):
            raise InputError(
                f"The row has {len(row)} cells, and the table has {self._width} columns.",
                line=row.line.number,
            )
        return None if self._id_column is None else row[self._id_column][:_LONGEST_CELL] or None

    def _origin(self) -> Origin:
        return Origin(
            layout="samples in rows",
            scale=self._scale,
            n_cpgs=self._n_cpgs,
            first_ids=self._first_ids,
            ignored=[f"columns of no CpG probe: {self._n_others}"] if self._n_others else [],
        )


def _is_row(line: RawLine) -> bool:
    return not _NO_ROW.match(line.content)


def _is_probe(name: str) -> bool:
    return bool(CPG_ID.fullmatch(name) or OTHER_PROBE_ID.match(name))
