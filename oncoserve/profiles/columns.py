"""Decides what each column of a table holds, and for which sample."""

import re
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import NamedTuple

from oncoserve.errors import InputError, quoted
from oncoserve.profiles.head import ProbesInRows
from oncoserve.profiles.numbers import GROUPED_DIGITS, as_number, as_numbers
from oncoserve.profiles.probes import CPG_ID
from oncoserve.profiles.scale import MAX_DETECTION_P
from schemas.methylation import Scale

_SEPARATORS = " ._:-("
# A header is a role alone, or a sample's name and then a role. R and pandas number repeats.
_ROLE = re.compile(
    r"""(?:^|[ ._:(-])(?:
      (?P<p_value>(detection[ ._-]*)?p[ ._-]?val(ue)?s?|detection([ ._-]?p)?|det[ ._-]?p)
    | (?P<unmethylated>un-?meth(ylated)?([ ._-]*(signal|intensity))?|signal[ ._]?a)
    | (?P<methylated>meth(ylated)?([ ._-]*(signal|intensity))?|signal[ ._]?b)
    | (?P<m_value>m[ ._-]?val(ue)?s?)
    | (?P<percent>(percent(age)?|pct|%)([ ._-]?meth(ylat(ed|ion))?)?)
    | (?P<beta>(avg[ ._]?)?(betas?|β)([ ._-]?val(ue)?s?)?)
    )\)?(\.[0-9]+)?$""",
    re.IGNORECASE | re.VERBOSE,
)
_P_VALUE_FIRST = re.compile(
    r"(?:(?:detection[ ._-]*)?p[ ._-]?val(?:ue)?s?|det(?:ection)?[ ._-]?p)[ ._:(-]+(.*?)\)?",
    re.IGNORECASE,
)
_P_ALONE = re.compile(r"(?:(.*)[ ._:-])?p", re.IGNORECASE)
_SIGNAL_LETTERS = {"M": "methylated", "U": "unmethylated"}
_GENERIC = re.compile(r"values?|x|v[12]|methylation(.(level|value))?|(avg.)?betas?", re.IGNORECASE)
_ANNOTATION = re.compile(
    r"chr(om(osome)?)?|start|end|pos(ition.*)?|mapinfo|.*coordinate|strand|(.*\b)?gene(\b|_).*"
    r"|symbol|ucsc.*|transcript.*|feature.type|probe.?id.*|address.*|index|genome.build"
    r"|cpg.(beg|end)|(start|end|pos).hg[0-9]+|unnamed: [0-9]+|row|#|notes?|comments?",
    re.IGNORECASE,
)
_AVERAGE_BETA = re.compile(r"(.+)[ ._]avg[ ._]?beta", re.IGNORECASE)
_LONG_FORM = re.compile(r"sample(.?(id|name))?", re.IGNORECASE)
_SCALES: dict[str, Scale] = {"beta": "beta", "m_value": "m-value", "percent": "percent"}
_UNNAMED = "Several columns hold values, and not all have a sample's name. Name each in the header."


class Columns(NamedTuple):
    """Column numbers, in the order of `sample_ids`."""

    sample_ids: list[str | None]
    values: list[int]  # Empty where the table has only intensities.
    methylated: list[int]
    unmethylated: list[int]
    p_values: dict[int, int]  # By sample, for those that have one.
    scale: Scale
    ignored: list[str]


@dataclass(frozen=True)
class _Column:
    number: int
    header: str
    cells: list[str]  # Of the first rows.

    @cached_property
    def numbers(self) -> list[float]:
        return [n for n in as_numbers(self.cells) if n is not None and not isnan(n)]

    @cached_property
    def could_be_betas(self) -> bool:
        numbers = self.numbers
        return len([n for n in numbers if 0 < n < 1]) > len(numbers) / 2

    @property
    def is_text(self) -> bool:
        return as_numbers(self.cells).count(None) > len(self.numbers)

    @property
    def title(self) -> str:
        return quoted(self.header) if self.header else str(self.number + 1)


def assign_columns(table: ProbesInRows) -> Columns:
    columns = _columns(table)
    roles = {column.number: _role(column) for column in columns}
    others = _not_samples(columns, roles, table)
    has_plain = any(role is None and number not in others for number, role in roles.items())
    # Beside a column that is called just "Beta" or "VALUE", no other can be a sample.
    has_generic = any(role in _SCALES and not name for name, role in filter(None, roles.values()))

    samples: dict[str, dict[str, int]] = {}
    p_columns: list[tuple[_Column, str, str | None]] = []
    ignored = []
    for column in columns:
        found = roles[column.number]
        if found is None and has_generic and column.could_be_betas and not table.owners[0]:
            raise InputError(
                f"Column {column.title} may be a sample, but another column has a generic name. "
                "Name each column of betas after its sample, or remove this one.",
                line=table.header_line,
            )
        # methylprep writes `noob_meth` and `meth` beside `beta_value`.
        is_spare = has_generic and (found is None or found[1] in _SIGNAL_LETTERS.values())
        if is_spare or column.number in others:
            if column.header or any(cell.strip() for cell in column.cells):
                ignored.append(f"column {column.title}")
            continue
        name, role = found or (column.header, "beta")
        if name and role == "beta" and has_plain:
            name = column.header  # Where other samples have no suffix, it is part of the name.
        name = name or table.owners[column.number]
        if role == "p_value":
            p_columns.append((column, name, next(reversed(samples), None)))
        elif samples.setdefault(name, {}).setdefault(role, column.number) != column.number:
            cause = f"Two samples are named {quoted(name)}." if name else _UNNAMED
            raise InputError(cause, line=table.header_line)
    if not samples:
        raise _no_values(columns, table, has_p_values=bool(p_columns))
    if "" in samples and len(samples) > 1:
        raise InputError(_UNNAMED, line=table.header_line)
    # `Pval_A` goes with `Beta_A`.
    prefixed = {name[5:]: name for name in samples if name[:4].lower() == "beta" and name[5:]}
    for column, name, previous in p_columns:
        owner = name if name in samples else prefixed.get(name) or previous or next(iter(samples))
        if samples[owner].setdefault("p_value", column.number) != column.number:
            raise InputError(
                f"It is unclear whose p-values column {column.title} holds. "
                "Start its name with its sample's.",
                line=table.header_line,
            )
    gathered = _gather(samples, ignored, table.header_line)
    if not gathered.values:
        signals = {*gathered.methylated, *gathered.unmethylated}
        _check_signals([column for column in columns if column.number in signals], table)
    return gathered


def _check_signals(columns: list[_Column], table: ProbesInRows) -> None:
    """A scanner's signals run to thousands, and the offset of 100 is made for that scale."""
    numbers = [number for column in columns for number in column.numbers]
    cells = (cell for column in columns for cell in column.cells)
    grouped = next((cell for cell in cells if GROUPED_DIGITS.fullmatch(cell.strip())), None)
    if grouped and max(numbers) < 1000:
        cause = f"The signal {quoted(grouped)} may have a thousands separator. Write 1234.5."
        raise InputError(cause, line=table.header_line)
    if len(numbers) >= 20 and max(numbers) < 20:
        cause = "The signals look like logarithms or read counts. Send raw signals, or betas."
        raise InputError(cause, line=table.header_line)


def _columns(table: ProbesInRows) -> list[_Column]:
    rows = [row.cells(table.delimiter) for row in table.rows]
    rows = [
        cells
        for cells in rows
        if table.id_column < len(cells) and CPG_ID.fullmatch(cells[table.id_column].strip())
    ]
    columns = [
        _Column(number, header, [cells[number] for cells in rows if number < len(cells)])
        for number, header in enumerate(table.header)
        if number != table.id_column
    ]
    for column in columns:
        if _LONG_FORM.fullmatch(column.header) and len(columns) > 1 and not column.could_be_betas:
            raise InputError(
                f"Column {column.title} names a sample on each row. Send a column per sample.",
                line=table.header_line,
            )
    return columns


def _role(column: _Column) -> tuple[str, str] | None:
    """The sample's name, which may be empty, and the role, where the header gives one."""
    if _GENERIC.fullmatch(column.header):
        is_index = column.header.lower() in ("x", "v1") and not column.could_be_betas
        return None if is_index else ("", "beta")
    found = _ROLE.search(column.header)
    if found is None:
        return _terse_role(column)
    role = next(role for role, text in found.groupdict().items() if text)
    # "Control_methylated" and "Mix 50 pct" are samples, if they hold betas.
    if role in ("methylated", "unmethylated", "percent") and column.could_be_betas:
        return None
    name = column.header[: found.start()].rstrip(_SEPARATORS)
    return ("" if _GENERIC.fullmatch(name) else name), role


def _terse_role(column: _Column) -> tuple[str, str] | None:
    """A single letter may also be a sample's name, so the values must agree."""
    if found := _P_VALUE_FIRST.fullmatch(column.header):
        return found[1], "p_value"
    found = _P_ALONE.fullmatch(column.header)
    if found and sum(n < MAX_DETECTION_P for n in column.numbers) > len(column.numbers) / 2:
        return found[1] or "", "p_value"
    if column.header in _SIGNAL_LETTERS and max(column.numbers, default=0) > 100:
        return "", _SIGNAL_LETTERS[column.header]
    return None


def _not_samples(
    columns: list[_Column], roles: dict[int, tuple[str, str] | None], table: ProbesInRows
) -> set[int]:
    # GenomeStudio follows `S1.AVG_Beta` with `S1.Intensity` and the like, and then annotation.
    reported = {found[1] for c in columns if (found := _AVERAGE_BETA.fullmatch(c.header))}
    return {
        column.number
        for column in columns
        if roles[column.number] is None
        and (
            column.header.rpartition(".")[0] in reported
            or (reported and not column.could_be_betas)
            or _is_annotation(column, table)
        )
    }


def _is_annotation(column: _Column, table: ProbesInRows) -> bool:
    if column.could_be_betas:
        return False
    numbers = column.numbers
    is_whole = all(n.is_integer() for n in numbers)
    if column.is_text or _ANNOTATION.fullmatch(column.header):
        return True
    if column.number < table.id_column:
        return is_whole
    return not column.header and len(table.header) > 2 and is_whole


def _gather(samples: dict[str, dict[str, int]], ignored: list[str], line: int) -> Columns:
    def of(role: str) -> list[int]:
        numbers = [roles[role] for roles in samples.values() if role in roles]
        return numbers if len(numbers) == len(samples) else []

    role = next((role for role in _SCALES if of(role)), "beta")
    if not of(role) and not (of("methylated") and of("unmethylated")):
        raise InputError(
            "Every sample needs the same kind of column: betas, M-values, percentages, or a "
            "methylated and an unmethylated signal.",
            line=line,
        )
    return Columns(
        sample_ids=[name or None for name in samples],
        values=of(role),
        methylated=of("methylated"),
        unmethylated=of("unmethylated"),
        p_values={i: r["p_value"] for i, r in enumerate(samples.values()) if "p_value" in r},
        scale=_SCALES[role],
        # Every sample's answer repeats this list.
        ignored=ignored if len(ignored) <= 20 else [*ignored[:19], f"{len(ignored) - 19} more"],
    )


def _no_values(columns: list[_Column], table: ProbesInRows, *, has_p_values: bool) -> InputError:
    words = [cell for column in columns for cell in column.cells if as_number(cell) is None]
    if has_p_values:
        return InputError("The table holds p-values, and no betas.", line=table.header_line)
    if not words:
        return InputError("The table has probe ids, and no values.", line=table.header_line)
    line = next(row.number for row in table.rows if words[0] in row.cells(table.delimiter))
    return InputError(f"{quoted(words[0])} is not a number, and no column holds betas.", line=line)
