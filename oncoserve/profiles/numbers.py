"""Cells to numbers, as people and their programs write them."""

import re
from collections.abc import Callable, Sequence
from math import nan

import fastnumbers
import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError, quoted
from schemas.methylation import Scale

_MISSING = {
    *("", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "missing", "nd", "n.d.", "\\n"),
    *(".", "?", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#n/a", "#na", "#nv", "#num!", "#value!", "#div/0!", "#null!"),
}
GROUPED_DIGITS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_SPACE_IN_NUMBER = re.compile(r"(?<=[0-9])\s(?=[0-9]{3}\b)")

Spelling = Callable[[str], float]
"""Reads a cell that is no plain number: NaN for a missing value, ValueError for a word."""


def percentage(cell: str) -> float:
    return _number(cell.strip().removesuffix("%"))


def fraction(cell: str) -> float:
    return percentage(cell) / 100 if "%" in cell else _number(cell)


def spelling_of(scale: Scale) -> Spelling:
    return percentage if scale == "percent" else fraction


def p_value(cell: str) -> float:
    cell = cell.strip()
    return 1.0 if cell.startswith(">") else _number(cell.removeprefix("<"))


def intensity(cell: str) -> float:
    if GROUPED_DIGITS.fullmatch(cell.strip()):
        raise ValueError("could have a decimal comma or a thousands separator; write 1234.5")
    return _number(_SPACE_IN_NUMBER.sub("", cell))


def _number(cell: str) -> float:
    cell = cell.strip()
    if cell.lower() in _MISSING:
        return nan
    value = fastnumbers.try_float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    if isinstance(value, str):
        raise ValueError("is not a number; write NA for a missing value")
    return value


def as_number(cell: str) -> float | None:
    """None for a word."""
    return as_numbers([cell])[0]


def as_numbers(cells: list[str]) -> list[float | None]:
    return fastnumbers.try_float(cells, on_fail=_fraction_or_none, map=list)


def _fraction_or_none(cell: str) -> float | None:
    try:
        return fraction(cell)
    except ValueError:
        return None


def parse_cells(
    cells: Sequence[str | float | None], lines: Sequence[int | None], spelling: Spelling
) -> NDArray[np.float32]:
    """`lines` has the line of each cell in turn, and starts over if there are more cells."""

    def read(cell: str | float) -> float:
        try:
            return spelling(str(cell))
        except ValueError as error:
            line = lines[cells.index(cell) % len(lines)]
            raise InputError(f"{quoted(str(cell))} {error}.", line=line) from error

    values = np.empty(len(cells), np.float32)
    fastnumbers.try_array(cells, values, on_fail=read, on_type_error=nan)
    return values
