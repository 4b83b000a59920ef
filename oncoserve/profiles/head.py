"""Finds the table in a text: its delimiter, its header and which way it runs."""

import re
from itertools import islice
from typing import NamedTuple

from oncoserve.errors import InputError, quoted
from oncoserve.limits import MIB
from oncoserve.profiles.lines import Line, Lines, RawLine, too_long
from oncoserve.profiles.numbers import as_number
from oncoserve.profiles.probes import CPG_ID, OTHER_PROBE_ID, cpg_of

_MAX_HEAD_LINES = 20_000
_MAX_HEAD_BYTES = 4 * MIB
_BYTES_TO_JUDGE_LINE = 64 * 1024
_METADATA_BYTES_KEPT = 200
_ROWS_TO_JUDGE_COLUMNS = 30

_ID_CELL = re.compile(rf'(?<![^\s,;|"]){CPG_ID.pattern}(?![^\s,;|"])', re.IGNORECASE)
_DELIMITER_AFTER = re.compile(r'"?[ \xa0]*([\t,;|])')
_DELIMITER_BEFORE = re.compile(r'([\t,;|])[ \xa0]*"?$')
_LINES_RUN_TOGETHER = re.compile(r"[\t,; ](?:[0-9.]{1,30}|NA)cg[0-9]{8}")
_ID_HEADER = re.compile(
    r"(probe|cpg|cg|ilmn|illumina|target|site|marker|sample|entity.stable|row)s?.?(id|name)?s?"
    r"|id|id.ref|name|index|composite.element.ref|unnamed: 0",
    re.IGNORECASE,
)
_METADATA = re.compile(r"[!^]|\[[^]]*\]$|```")
_HYBRIDIZATION = re.compile(r"hybridization[ ._]?ref", re.IGNORECASE)
_VALUE_IS_M = re.compile(r"#VALUE\s*=(?!.*beta).*\bM[ _-]?value", re.IGNORECASE)
_JSON_OBJECT = re.compile(r'[\s[]*\{\s*("|$)')
_UNIT = re.compile(r"-+|[(\[].*[)\]]")


class ProbesInRows(NamedTuple):
    layout: str
    delimiter: str
    id_column: int
    header: list[str]  # One name per column; all empty where the file has no header.
    header_line: int
    owners: list[str]  # Per column, the sample that a line above the header names, if any.
    rows: list[Line]  # The first rows, from the first of a CpG on. They are still to be read.
    rows_above: list[Line]  # Between the header and those.


class SamplesInRows(NamedTuple):
    delimiter: str
    header: RawLine


def find_table(lines: Lines) -> ProbesInRows | SamplesInRows:
    head: list[Line] = []
    size = 0
    for raw in islice(lines, _MAX_HEAD_LINES):
        # A series matrix has lines of metadata with a cell for every sample.
        line = raw.decoded(_METADATA_BYTES_KEPT)
        is_metadata = _METADATA.match(line.bare)
        line = line if is_metadata else raw.decoded(_BYTES_TO_JUDGE_LINE)
        if _LINES_RUN_TOGETHER.search(line.text):
            raise InputError(
                "The rows have run together. With curl, use --data-binary: -d drops line breaks.",
                line=line.number,
            )
        if not (is_metadata or line.text.startswith("#")) and (found := _ID_CELL.search(line.text)):
            delimiter = _delimiter(line.text, found)
            cells = [cell.strip() for cell in line.cells(delimiter)]
            ids = [column for column, cell in enumerate(cells) if CPG_ID.fullmatch(cell)]
            if _names_probes(cells, ids, delimiter):
                return SamplesInRows(delimiter=delimiter, header=raw)
            # Otherwise this is a title that mentions a probe.
            if ids and (ids[0] == 0 or delimiter != " " or as_number(cells[-1]) is not None):
                return _probes_in_rows(head, _first_rows(raw, lines), delimiter, ids[0])
        if not line.is_blank:
            _append(head, line if is_metadata else _whole(raw, lines))
        size += len(line.text if is_metadata else raw.content)
        if size > max(_MAX_HEAD_BYTES, lines.budget.limits.row_bytes):
            break
    raise _no_table(head)


def _names_probes(cells: list[str], ids: list[int], delimiter: str) -> bool:
    """Whether a line is a header with a column per probe."""
    n_cpgs = len({cpg_of(cells[column]) for column in ids})
    if n_cpgs < 2 or n_cpgs > len(cells) / 2:
        return n_cpgs > 1
    return delimiter != " " and all(as_number(cell) is None for cell in cells if cell)


def _append(head: list[Line], line: Line) -> None:
    """A header's cell may hold a line break, within quotes."""
    if head and head[-1].text.count('"') % 2 == line.text.count('"') % 2 == 1:
        opened = head[-1].text.rpartition('"')[0]
        if not _METADATA.match(line.bare) and opened[-1:] in "\t,;|":
            line = Line(head[-1].number, f"{head.pop().text} {line.text}")
    head.append(line)


def _whole(raw: RawLine, lines: Lines) -> Line:
    if len(raw.content) > lines.budget.limits.row_bytes:
        raise too_long(lines.budget.limits.row_bytes, raw.number)
    lines.budget.parse(0, len(raw.content))
    return raw.decoded()


def _first_rows(first: RawLine, lines: Lines) -> list[Line]:
    lines.longest = lines.budget.limits.row_bytes
    _whole(first, lines)
    return lines.look_ahead(first, _ROWS_TO_JUDGE_COLUMNS)


def _delimiter(text: str, id_cell: re.Match[str]) -> str:
    before = text[: id_cell.start()][-100:]
    found = _DELIMITER_AFTER.match(text, id_cell.end()) or _DELIMITER_BEFORE.search(before)
    return found[1] if found else " "


def _probes_in_rows(
    head: list[Line], rows: list[Line], delimiter: str, id_column: int
) -> ProbesInRows:
    width = len(rows[0].cells(delimiter))
    at = _header_index(head, delimiter, id_column, width)
    header, owners, layout = [""] * width, [""] * width, "table with no header"
    if at is not None:
        header = _names(head[at], delimiter)
        layout = "table"
        if len(header) == width - 1 and id_column == 0 and not _ID_HEADER.fullmatch(header[0]):
            if not any(
                row.cells(delimiter)[-1].strip() for row in rows if _ID_CELL.search(row.text)
            ):
                raise InputError(
                    "The header is one cell short and the last column is empty, so it is unclear "
                    "which name is whose. Name the first column probe_id.",
                    line=head[at].number,
                )
            header, layout = ["", *header], "R write.table"
        # Spreadsheets pad lines with empty cells.
        while len(header) > width and not header[-1]:
            header.pop()
        owners = [""] * len(header)
        if at and _HYBRIDIZATION.search(head[at - 1].text):
            owners = (_names(head[at - 1], delimiter) + owners)[: len(header)]
            layout = "TCGA level 3"
    if any(name.lower().endswith(".avg_beta") for name in header):
        layout = "GenomeStudio report"
    for line in head:
        if line.bare.lower().startswith("!series_matrix_table_begin"):
            layout = "GEO series matrix"
        elif line.bare.upper().startswith("^SAMPLE"):
            owners = [line.bare.partition("=")[2].strip()] * len(header)
            layout = "GEO sample table"
        elif _VALUE_IS_M.match(line.bare):
            header = ["M-value" if name.upper() == "VALUE" else name for name in header]
    return ProbesInRows(
        layout=layout,
        delimiter=delimiter,
        id_column=id_column,
        header=header,
        header_line=rows[0].number if at is None else head[at].number,
        owners=owners,
        rows=rows,
        rows_above=[] if at is None else head[at + 1 :],
    )


def _header_index(head: list[Line], delimiter: str, id_column: int, width: int) -> int | None:
    """The nearest line that names the id column, or else the nearest that could be a header."""
    nearest = None
    for index in reversed(range(len(head))):
        text = head[index].text
        names = _names(head[index], delimiter)
        if _METADATA.match(head[index].bare):
            break
        if not any(names):
            continue
        id_name = names[id_column] if id_column < len(names) else ""
        others = [name for name in names if name and name != id_name]
        is_comment = text.startswith("#") and (len(names) != width or delimiter == " ")
        is_row = OTHER_PROBE_ID.match(id_name) and len(names) == width
        # One word, or one quoted name, may be R's header over a single column.
        is_title = not others and (width > 2 or delimiter in text or " " in text.strip())
        is_units = others and all(map(_UNIT.fullmatch, others))
        if (
            is_comment
            or is_row
            or is_units
            or (is_title and not (text[0] == '"' and len(names) == width - 1))
        ):
            continue
        names_ids = not id_name or _ID_HEADER.fullmatch(id_name.lstrip("# "))
        # Index columns, before the ids, may have no name.
        n_to_name = width - 1 - (id_column if id_name else 0)
        if names_ids and (nearest is None or len(others) >= n_to_name):
            return index
        if nearest is None and not any(map(_is_beta, others)):
            nearest = index
    return nearest


def _is_beta(cell: str) -> bool:
    return re.fullmatch(r"0[.,][0-9]{2,}", cell) is not None


def _names(line: Line, delimiter: str) -> list[str]:
    return [cell.strip() for cell in line.cells(delimiter)]


def _no_table(head: list[Line]) -> InputError:
    if not head:
        return InputError("The input is empty.")
    top = "\n".join(line.text[:10_000] for line in head[:100])
    if re.search(r"Sentrix_?(ID|Barcode)", top, re.IGNORECASE):
        return InputError(
            "This is an Illumina sample sheet: it lists samples and holds no values. Get betas "
            "from its IDAT files with sesame, minfi or methylprep, and send those."
        )
    if opening := next((row for row in head[1:10] if _JSON_OBJECT.match(row.text)), None):
        return InputError("JSON starts here. Remove the text before it.", line=opening.number)
    rows = [line for line in head if not (line.text[0] == "#" or _METADATA.match(line.bare))]
    if not rows:
        return InputError(
            "The input holds only metadata. Large GEO series keep their betas in a supplement."
        )
    rows = rows[1:4] or rows
    seen = ", ".join(quoted(re.split(r"[\t,;]", row.text, maxsplit=1)[0]) for row in rows)
    what = "This GenomeStudio report" if "avg_beta" in top.lower() else "The input"
    return InputError(
        f"{what} holds no Infinium probe id, such as cg00000292. Its rows start with {seen}.",
        line=rows[0].number,
    )
