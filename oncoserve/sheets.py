"""Reads a sheet that has a row per sample: labels for training, or a LIMS's orders."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import MIB, REQUEST_LIMITS, Limits
from oncoserve.streams import Source, text_blocks

_KEY = "sample_id"
_MOST_ROWS_ABOVE_HEADER = 100
_MOST_CELLS_PER_SAMPLE = 25


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # By column name, stripped, without the empty ones.


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, str]  # Each column's name (`order_id`) and its header (`Order ID`).
    rows: dict[str, Row]  # By sample id.


def column_name(header: str) -> str:
    name = re.sub(r"[\s._-]+", "_", header.strip().lower())
    return re.sub(r"^(sample|patient|order|specimen)id$", r"\1_id", name)


def read_sheet(
    source: Source, *, used: Collection[str] | None = None, limits: Limits = REQUEST_LIMITS
) -> Sheet:
    """Rows keep the columns named in `used`, or all but `sample_id`. Every cell stays text."""
    with source.named_in_errors():
        rows = _from_header_on(_text(source, limits))
        line, header = next(rows)
        names = [column_name(cell) for cell in header]
        places: dict[str, int] = {}
        for place, name in enumerate(names):
            is_used = name and (used is None or name in used or name == _KEY)
            if is_used and places.setdefault(name, place) != place:
                raise InputError(f"Two columns are named {quoted(name)}.", line=line)
        columns = {name: cell.strip() for name, cell in zip(names, header, strict=True) if name}
        return Sheet(columns, _by_sample(rows, header, places, limits))


def _text(source: Source, limits: Limits) -> str:
    text = io.StringIO()
    for block in text_blocks(source.stream, limits, marker=r"(?i)^\s*sample\W?_?id\s*$"):
        if text.write(block) and text.tell() > limits.sheet_bytes:
            raise LimitError(f"The sheet is over {limits.sheet_bytes // MIB} MiB.")
    return text.getvalue()


def _from_header_on(text: str) -> Iterator[tuple[int, list[str]]]:
    for delimiter in ",\t;| ":
        rows = _rows(text, delimiter)
        try:
            for line, cells in islice(rows, _MOST_ROWS_ABOVE_HEADER):
                if len(cells) > 1 and _KEY in map(column_name, cells):
                    header = line, cells
                    break
            else:
                continue
        except InputError:
            continue  # Quotes make no sense with the wrong delimiter.
        yield header
        yield from rows
        return
    raise InputError("No header has sample_id and another column.")


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text + "\n\0"), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # Text holds no NUL, so the one added above marks the end. An open quote swallows it.
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                break
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        pass
    raise InputError("A quote is never closed.", line=line)


def _by_sample(
    table: Iterator[tuple[int, list[str]]],
    header: list[str],
    places: dict[str, int],
    limits: Limits,
) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    n_cells = 0
    for line, cells in table:
        if "".join(cells[len(header) :]).strip():
            raise InputError("The row has more cells than the header.", line=line)
        n_cells += len(places) if cells else 0
        if n_cells > (most := _MOST_CELLS_PER_SAMPLE * limits.samples):
            raise LimitError(f"The sheet has over {most:,} cells.")
        given = {name: cells[place].strip() for name, place in places.items() if place < len(cells)}
        sample_id = given.pop(_KEY, "")
        if sample_id and cells != header and not cells[0].startswith("```"):
            row = Row(line, {name: cell for name, cell in given.items() if cell})
            if rows.setdefault(sample_id, row).cells != row.cells:
                raise InputError(
                    f"The sample {quoted(sample_id)} is listed twice, and the rows differ.",
                    line=line,
                )
    return rows
