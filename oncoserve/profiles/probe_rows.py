"""Reads a table with a row per probe and columns per sample."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError, quoted
from oncoserve.profiles import numbers
from oncoserve.profiles.collector import Collector
from oncoserve.profiles.columns import Columns, assign_columns
from oncoserve.profiles.head import ProbesInRows
from oncoserve.profiles.lines import Line, Lines, Run, cells_of
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import CPG_ID, OTHER_PROBE_ID, cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import MAX_DETECTION_P, from_intensities, to_betas
from oncoserve.profiles.skim import RowSkimmer, count_delimiters
from schemas.methylation import Scale

# GenomeStudio's sections, such as [Control Probe Profile].
_SECTION = re.compile(r"\[[A-Za-z ]+ (Profile|Table)\]")
_MOST_COLUMNS_PER_SAMPLE = 10
_CHARACTERS_AT_ONCE = 256 * 1024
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
            n_delimiters=count_delimiters(table.rows[0].text, table.delimiter),
        )

    def read(self) -> Profiles:
        collector = Collector(self.sample_ids)
        for block in self.blocks():
            collector.add(*block)
        return collector.finish(self.origin())

    def blocks(self) -> Iterator[Block]:
        self._rows.checked(self._table.rows_above)
        for run in _evened(self._lines.rest(self._skimmer)):
            if block := self._block(run):
                yield block
            if self._rows.has_ended:
                break

    def _block(self, run: Run) -> Block | None:
        wanted = self._rows.wanted(run)
        if not wanted.lines:
            return None
        self._lines.budget.keep(len(wanted.lines) * len(self.sample_ids))
        betas, undetected = _parse(wanted, self._columns, self._scale)
        return Block(wanted.probe_ids, betas, wanted.lines, undetected)

    def origin(self) -> Origin:
        """Of the blocks read so far."""
        rows, skimmer, columns = self._rows, self._skimmer, self._columns
        n_others = rows.n_others + skimmer.dropped_others
        return Origin(
            layout=self._table.layout,
            scale=self._scale if columns.values else "intensities",
            n_cpgs=rows.n_cpgs + skimmer.dropped_cpgs,
            first_ids=[
                found[0] for row in self._table.rows[:3] if (found := CPG_ID.search(row.text))
            ],
            ignored=columns.ignored + ([f"rows of no CpG probe: {n_others}"] if n_others else []),
        )


def _evened(runs: Iterable[Run]) -> Iterator[Run]:
    """Joins short runs, as each has a fixed cost, and cuts long ones, as cells take memory."""
    waiting: list[Run] = []
    size = 0
    for run in runs:
        waiting.append(run)
        size += len(run.text) + 1
        # What follows the start of a section is not the table's.
        if size > _CHARACTERS_AT_ONCE or "[" in run.text:
            yield from Run.joined(waiting).pieces(_CHARACTERS_AT_ONCE)
            waiting, size = [], 0
    yield Run.joined(waiting)


class _Cells(NamedTuple):
    """Rows of equal length, end to end."""

    probe_ids: list[str]
    lines: Sequence[int]
    cells: list[str]


class _Rows:
    """Checks the shape of rows, counts them, and picks those that were asked for."""

    def __init__(self, table: ProbesInRows, options: ReadOptions) -> None:
        self._table = table
        self._options = options
        self._width = len(table.header)
        self._least_width = max(n for n, name in enumerate(table.header) if name or n < 2) + 1
        self.n_cpgs = 0
        self.n_others = 0
        self.has_ended = False

    def wanted(self, run: Run) -> _Cells:
        run = run.unquoted(self._table.delimiter)
        return self._regular(run) or self.checked(run.numbered())

    def _regular(self, run: Run) -> _Cells | None:
        """Splits the lines at once, if all are plain rows of wanted CpGs."""
        delimiter, n_rows, step = self._table.delimiter, len(run.numbers), self._width + 1
        text = run.text
        if '"' in text or delimiter == " " or text.count(delimiter) != n_rows * (self._width - 1):
            return None
        cells = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
        cells.pop()
        probe_ids = cells[self._table.id_column :: step]
        if cells[self._width :: step].count("\n") < n_rows:
            return None
        if not self._options.wants_all(probe_ids):
            probe_ids = "\n".join(probe_ids).lower().split("\n")
            if not self._options.wants_all(probe_ids):
                return None
        self.n_cpgs += n_rows
        return _Cells(probe_ids, run.numbers, cells)

    def checked(self, lines: Iterable[tuple[int, str]]) -> _Cells:
        delimiter, id_column, width = self._table.delimiter, self._table.id_column, self._width
        wanted_ids = self._options.listed_ids
        probe_ids, line_numbers, all_cells = [], [], []
        for number, text in lines:
            cells = cells_of(text, delimiter, number)
            if len(cells) != width or (probe := cells[id_column]) not in wanted_ids:
                probe = cells[id_column].strip() if id_column < len(cells) else ""
                if not CPG_ID.fullmatch(probe):
                    if text and self._ends_table(Line(number, text), probe):
                        break
                    continue
                if len(cells) != width:
                    cells = self._fit(cells, number)
                probe = probe.lower()
                if not self._options.wants(cpg_of(probe)):
                    self.n_cpgs += 1
                    continue
            probe_ids.append(probe)
            line_numbers.append(number)
            all_cells += cells
        self.n_cpgs += len(probe_ids)
        return _Cells(probe_ids, line_numbers, all_cells)

    def _ends_table(self, line: Line, probe: str) -> bool:
        """For a line that is no CpG's row."""
        self.has_ended = bool(_SECTION.match(line.bare))
        if not self.has_ended:
            self._pass_over(line, probe)
        return self.has_ended

    def _fit(self, cells: list[str], line: int) -> list[str]:
        """Only empty cells at the end of a row may be extra, and only unnamed ones absent."""
        if len(cells) < self._least_width or "".join(cells[self._width :]).strip():
            raise InputError(
                f"The row has {len(cells)} cells, and the table has {self._width} columns.",
                line=line,
            )
        return cells[: self._width] + [""] * (self._width - len(cells))

    def _pass_over(self, line: Line, probe: str) -> None:
        if line.bare[:7].upper() == "^SAMPLE":
            raise InputError(
                "A second GEO sample starts here. Send each in a file of its own, or the series "
                "matrix.",
                line=line.number,
            )
        if line.is_blank or line.bare.startswith(("#", "!", "```")):
            return
        header = self._table.header
        if probe and probe in header[self._table.id_column :][:1]:
            names = (cell.strip() for cell in line.cells(self._table.delimiter))
            if list(filter(None, names)) != list(filter(None, header)):
                raise InputError(
                    "A second table starts here. Send each in a file of its own.", line=line.number
                )
        found = None if OTHER_PROBE_ID.match(probe) else CPG_ID.search(line.text, 0, _SEARCHED)
        if found and self._options.wants(cpg_of(found[0])):
            raise InputError(
                f"The row names {found[0]}, but its id cell holds {quoted(probe)}.",
                line=line.number,
            )
        self.n_others += 1


def _parse(
    rows: _Cells, columns: Columns, scale: Scale
) -> tuple[NDArray[np.float32], NDArray[np.bool_] | None]:
    step = len(rows.cells) // len(rows.lines)

    def read(picked: Iterable[int], spelling: numbers.Spelling) -> NDArray[np.float32]:
        cells = []
        for column in picked:
            cells += rows.cells[column::step]
        return numbers.parse_cells(cells, rows.lines, spelling).reshape(-1, len(rows.lines)).T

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
