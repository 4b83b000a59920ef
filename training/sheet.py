"""Reads the sample sheet: each sample's label, patient, tissue and status."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from oncoserve.errors import InputError, quoted
from oncoserve.limits import REQUEST_LIMITS
from oncoserve.streams import open_source, text_blocks

_NOT_GIVEN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True, kw_only=True)
class SheetRow:
    sample_id: str
    label: str | None
    patient_id: str | None
    tissue: str | None
    is_normal: bool

    @property
    def patient(self) -> str:
        """A sample with no patient id is its own patient."""
        return self.patient_id or f"sample:{self.sample_id}"


def read_sheet(path: Path, *, label_column: str | None) -> dict[str, SheetRow]:
    """By sample id. Where there is no `status`, a label with the word "normal" is a normal."""
    with open_source(path) as source, source.named_in_errors():
        text = "".join(text_blocks(source.stream, REQUEST_LIMITS))
        try:
            return _parse(text, label_column)
        except csv.Error as error:
            raise InputError(f"The sheet is not valid CSV: {error}.") from error


def _parse(text: str, label_column: str | None) -> dict[str, SheetRow]:
    for delimiter in ",\t;|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        names = ([_column_name(cell) for cell in cells] for cells in reader)
        if header := next((row for row in names if "sample_id" in row and len(row) > 1), None):
            break
    else:
        raise InputError("No header has sample_id and a column of labels.")
    label_name = _column_name(label_column or "label")
    if label_column is not None and label_name not in header:
        raise InputError(
            f"There is no column {quoted(label_column)}; name one with --label. "
            f"The columns are: {', '.join(filter(None, header))}."
        )
    for name in {"sample_id", label_name, "patient_id", "tissue", "status"}:
        if header.count(name) > 1:
            raise InputError(f"Two columns are named {name}.", line=reader.line_num)

    rows: dict[str, SheetRow] = {}
    for cells in reader:
        if "".join(cells[len(header) :]).strip():
            raise InputError("The row has more cells than the header.", line=reader.line_num)
        fields = {name: cell.strip() for name, cell in zip(header, cells, strict=False)}
        if sample_id := fields.get("sample_id"):
            row = _row(sample_id, fields, label_name)
            if rows.setdefault(sample_id, row) != row:
                raise InputError(
                    f"The sample {quoted(sample_id)} is listed twice, and the rows differ.",
                    line=reader.line_num,
                )
    return rows


def _row(sample_id: str, fields: dict[str, str], label_name: str) -> SheetRow:
    given = {name: cell for name, cell in fields.items() if cell.lower() not in _NOT_GIVEN}
    label, status = given.get(label_name), given.get("status")
    words = re.split(r"[^a-z]+", (label or "").lower())
    return SheetRow(
        sample_id=sample_id,
        label=label and " ".join(label.split()),
        patient_id=given.get("patient_id"),
        tissue=given.get("tissue"),
        is_normal=status.lower() == "normal" if status else "normal" in words,
    )


def _column_name(cell: str) -> str:
    return re.sub(r"[\s.-]+", "_", cell.strip().lower())
