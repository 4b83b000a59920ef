"""Reads a table with a row per probe and columns per sample."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError, quoted
from oncoserve.profiles import numbers
from oncoserve.profiles.collector import Collector
from oncoserve.profiles.columns import Columns, assign_columns
from oncoserve.profiles.head import ProbesInRows
from oncoserve.profiles.lines import Line, Lines
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import CPG_ID, OTHER_PROBE_ID, cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import MAX_DETECTION_P, from_intensities, to_betas
from oncoserve.profiles.skim import RowSkimmer, count_delimiters
from schemas.methylation import Scale

# GenomeStudio's sections, such as [Control Probe Profile].
_SECTION = re.compile(r"\[[A-Za-z ]+ (Profile|Table)\]")
_MOST_COLUMNS_PER_SAMPLE = 10
_SEARCHED = 4096  # Characters of a row, for an id that is out of place.


class Block(NamedTuple):
    """Rows as the file has them. A `Collector` has yet to check them."""

    probe_ids: Sequence[str]
    betas: NDArray[np.float32]  # (n_probes, n_samples)
    lines: Sequence[int]
    undetected: NDArray[np.bool_] | None


class ProbeRowParser:
    def __init__(self, table: ProbesInRows, lines: Lines, options: ReadOptions) -> None:
        options.check_sample_count(len(table.header) // _MOST_COLUMNS_PER_SAMPLE)
        options.budget.parse(len(table.header) * len(table.rows))
        self._table = table
        self._lines = lines
        self._columns = assign_columns(table)
        self.sample_ids = self._columns.sample_ids
        options.check_sample_count(len(self.sample_ids))
        self._scale = options.scale or self._columns.scale
        self._rows = _Rows(table, options)
        self._skimmer = RowSkimmer(
            options.probes,
            delimiter=table.delimiter,
            id_column=table.id_column,
            n_delimiters=self._rows.n_delimiters,
        )

    def read(self) -> Profiles:
        collector = Collector(self.sample_ids)
        for block in self.blocks():
            collector.add(*block)
        return collector.finish(self.origin())

    def blocks(self) -> Iterator[Block]:
        for block in chain([self._table.rows], self._lines.rest(self._skimmer)):
            if wanted := self._rows.wanted(block):
                self._lines.budget.keep(len(wanted) * len(self.sample_ids))
                probe_ids, line_numbers, cells = zip(*wanted, strict=True)
                betas, undetected = _parse(cells, line_numbers, self._columns, self._scale)
                yield Block(probe_ids, betas, line_numbers, undetected)
            if self._rows.has_ended:
                break

    def origin(self) -> Origin:
        """Of the blocks read so far."""
        rows, skimmer, columns = self._rows, self._skimmer, self._columns
        n_others = rows.n_others + skimmer.dropped_others
        return Origin(
            layout=self._table.layout,
            scale=self._scale if columns.values else "intensities",
            n_cpgs=rows.n_cpgs + skimmer.dropped_cpgs,
            first_ids=rows.first_ids,
            ignored=columns.ignored + ([f"rows of no CpG probe: {n_others}"] if n_others else []),
        )


class _Rows:
    """Checks the shape of rows, counts them, and picks those that were asked for."""

    def __init__(self, table: ProbesInRows, options: ReadOptions) -> None:
        self._table = table
        self._options = options
        first_row = next(row for row in table.rows if CPG_ID.search(row.text))
        self.n_delimiters = count_delimiters(first_row.text, table.delimiter)
        self._width = len(table.header)
        self._least_width = max(n for n, name in enumerate(table.header) if name or n < 2) + 1
        self.n_cpgs = 0
        self.n_others = 0
        self.first_ids: list[str] = []
        self.has_ended = False

    def wanted(self, lines: Iterable[Line]) -> list[tuple[str, int, list[str]]]:
        delimiter, id_column, width = self._table.delimiter, self._table.id_column, self._width
        exact_ids = self._options.exact_ids
        found = []
        for line in lines:
            cells = line.cells(delimiter)
            probe = cells[id_column].strip() if id_column < len(cells) else ""
            is_exact = probe in exact_ids
            if not is_exact and not CPG_ID.fullmatch(probe):
                self.has_ended = bool(_SECTION.match(line.bare))
                if self.has_ended:
                    break
                self._pass_over(line, probe)
                continue
            if len(cells) != width:
                cells = self._fit(cells, line)
            self.n_cpgs += 1
            if self.n_cpgs <= 3:
                self.first_ids.append(probe)
            if is_exact or self._options.wants(cpg_of(probe)):
                found.append((probe, line.number, cells))
        return found

    def _fit(self, cells: list[str], line: Line) -> list[str]:
        """Only empty cells at the end of a row may be extra, and only unnamed ones absent."""
        if len(cells) < self._least_width or "".join(cells[self._width :]).strip():
            raise InputError(
                f"The row has {len(cells)} cells, and the table has {self._width} columns.",
                line=line.number,
            )
        return cells + [""] * (self._width - len(cells))

    def _pass_over(self, line: Line, probe: str) -> None:
        if line.bare[:7].upper() == "^SAMPLE":
            raise InputError(
                "A second GEO sample starts here. Send each in a file of its own, or the series "
                "matrix.",
                line=line.number,
            )
        if line.is_blank or line.bare.startswith(("#", "!", "```")):
            return
        found = None if OTHER_PROBE_ID.match(probe) else CPG_ID.search(line.text, 0, _SEARCHED)
        if found and self._options.wants(cpg_of(found[0])):
            raise InputError(
                f"The row names {found[0]}, but its id cell holds {quoted(probe)}.",
                line=line.number,
            )
        self.n_others += 1


def _parse(
    rows: Sequence[list[str]], lines: Sequence[int], columns: Columns, scale: Scale
) -> tuple[NDArray[np.float32], NDArray[np.bool_] | None]:
    def read(picked: Iterable[int], spelling: numbers.Spelling) -> NDArray[np.float32]:
        wanted = list(picked)
        run = range(wanted[0], wanted[-1] + 1)
        # A matrix's samples are usually side by side, and a slice is several times faster.
        if wanted == list(run):
            return numbers.parse_rows([row[run.start : run.stop] for row in rows], lines, spelling)
        return numbers.parse_rows([[row[c] for c in wanted] for row in rows], lines, spelling)

    if columns.values:
        betas = to_betas(read(columns.values, numbers.spelling_of(scale)), scale)
    else:
        betas = from_intensities(
            read(columns.methylated, numbers.intensity),
            read(columns.unmethylated, numbers.intensity),
        )
    if not columns.p_values:
        return betas, None
    undetected = np.zeros(betas.shape, np.bool_)
    p_values = read(columns.p_values.values(), numbers.p_value)
    undetected[:, list(columns.p_values)] = p_values > MAX_DETECTION_P
    return betas, undetected
