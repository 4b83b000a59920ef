"""The process that `convert.py` starts: it writes a file's table as tab-separated text."""

import csv
import io
import json
import os
import re
import resource
import sys
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, time
from itertools import islice
from math import ceil
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from arro3.core import RecordBatch

_REFUSED = 3
_ROWS_TO_FIND_MARKER = 1000
_CELLS_PER_BATCH = 500_000
_BREAKS = str.maketrans("\t\r\n", "   ")


def main() -> None:
    job = json.load(sys.stdin)
    for limit, most in (
        (resource.RLIMIT_CORE, 0),  # A core dump would hold patients' data.
        (resource.RLIMIT_DATA, job["memory"]),
        (resource.RLIMIT_CPU, max(1, ceil(job["seconds"]))),
        (resource.RLIMIT_FSIZE, job["output"]),
    ):
        with suppress(ValueError):  # The system's own limit is lower.
            resource.setrlimit(limit, (most, most))
    path = f"/dev/fd/{sys.argv[1]}"
    os.lseek(int(sys.argv[1]), 0, os.SEEK_SET)
    try:
        if job["kind"] == "workbook":
            _write_workbook(path, re.compile(job["marker"]))
        else:
            _write_parquet(path, job["probes"])
        sys.stdout.buffer.flush()
    except (MemoryError, ImportError, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no `Exception`.
        if (isinstance(error, OSError) and error.errno) or "MemoryError" in str(error):
            raise
        other = "a password" if job["kind"] == "workbook" else "nested columns"
        _refuse(f"The {job['kind']} is cut off or damaged, or has {other}.")


def _refuse(cause: str) -> NoReturn:
    sys.stderr.buffer.write(f"\n{cause}".encode())
    sys.exit(_REFUSED)


def _write_rows(rows: Iterable[Iterable[object]]) -> None:
    text = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cell, r) for r in rows)
    text.detach()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return value if value.isprintable() else value.translate(_BREAKS)
    if isinstance(value, float) and value.is_integer():
        return int(value)  # The id 123 is not 123.0.
    return value.date() if isinstance(value, datetime) and value.time() == time() else value


def _write_workbook(path: str, marker: re.Pattern[str]) -> None:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum, load_workbook

    workbook = load_workbook(path)
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    found = None
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        head = islice(sheet.iter_rows(), _ROWS_TO_FIND_MARKER if sheet.height else 0)
        if any(isinstance(cell, str) and marker.search(cell) for row in head for cell in row):
            if found:
                _refuse(
                    f"The worksheets {found.name[:40]!r} and {name[:40]!r} could both be meant. "
                    "Send each in a file of its own."
                )
            found = sheet
    # With no marker, the reader of the text says what the first worksheet lacks.
    sheet = found or workbook.get_sheet_by_name(names[0], load_merged_cells=False)
    _write_rows(sheet.iter_rows() if sheet.height else [])


def _write_parquet(path: str, probes: list[str] | None) -> None:
    from arro3.io import read_parquet

    schema = read_parquet(path).schema
    # pandas stores its index last.
    index = json.loads(schema.metadata.get(b"pandas", "{}")).get("index_columns", [])
    names = schema.names
    order = sorted(range(len(names)), key=lambda column: names[column] not in index)
    _write_rows([[re.sub(r"^__index_level_\d+__$", "", names[column]) for column in order]])
    del schema
    wanted = None if probes is None else frozenset(probes)
    id_column = None
    batches = read_parquet(path, batch_size=min(8192, ceil(_CELLS_PER_BATCH / len(names))))
    for batch in (batch.select(order) for batch in batches if batch.num_rows):
        if wanted is not None and id_column is not None:
            sys.stdout.buffer.write(_thinned(batch, id_column, wanted))
            continue
        # The first rows stay whole: the reader judges each column by them.
        sys.stdout.buffer.write(_as_text(batch))
        id_column = _id_column(batch)


def _as_text(batch: "RecordBatch") -> bytes:
    from arro3.io import write_csv

    text = io.BytesIO()
    write_csv(batch, text, header=False, delimiter="\t")
    return text.getvalue()


def _id_column(batch: "RecordBatch") -> int | None:
    cells = _as_text(batch.slice(batch.num_rows - 1)).split(b"\t")
    return next((n for n, cell in enumerate(cells) if re.match(rb"cg[0-9]{8}", cell)), None)


def _thinned(batch: "RecordBatch", id_column: int, wanted: frozenset[str]) -> bytes:
    """Other CpGs keep their rows, to be counted, but printing their values would take seconds."""
    ids = _as_text(batch.select([id_column])).decode().split("\n")[:-1]
    if len(ids) != batch.num_rows:
        return _as_text(batch)
    before, after = "\t" * id_column, "\t" * (batch.num_columns - id_column - 1) + "\n"
    rows = [
        _as_text(batch.slice(row, 1)).decode()
        if probe.strip()[:10].lower() in wanted
        else f"{before}{probe}{after}"
        for row, probe in enumerate(ids)
    ]
    return "".join(rows).encode()


if __name__ == "__main__":
    main()
