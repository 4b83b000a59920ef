"""Reads the sample sheet: each sample's label, patient, tissue and status."""

import re
from dataclasses import dataclass
from pathlib import Path

from oncoserve import sheets
from oncoserve.errors import InputError, quoted
from oncoserve.limits import COHORT_LIMITS
from oncoserve.streams import open_source

_NOT_GIVEN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
# "Normal-like" is a subtype of breast cancer.
_NORMAL = re.compile(r"(?<![a-z])(normal|healthy)(?![a-z]|[ _-]like)", re.IGNORECASE)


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
    """By sample id. Where there is no `status`, a label may say "normal" or "healthy"."""
    label_name = sheets.column_name(label_column or "label")
    used = (label_name, "patient_id", "tissue", "status")
    with open_source(path) as source:
        sheet = sheets.read_sheet(source, used=used, limits=COHORT_LIMITS)
    if label_column is not None and label_name not in sheet.columns:
        raise InputError(
            f"{quoted(path.name)}: There is no column {quoted(label_column)}; name one with "
            f"--label. The columns are: {', '.join(sheet.columns)}."
        )
    spellings: dict[str, str] = {}
    for row in sheet.rows.values():
        if tissue := " ".join(row.cells.get("tissue", "").split()):
            row.cells["tissue"] = spellings.setdefault(tissue.casefold().rstrip("."), tissue)
    return {name: _row(name, row.cells, label_name) for name, row in sheet.rows.items()}


def _row(sample_id: str, fields: dict[str, str], label_name: str) -> SheetRow:
    given = {name: cell for name, cell in fields.items() if cell.lower() not in _NOT_GIVEN}
    label, status = given.get(label_name), given.get("status")
    return SheetRow(
        sample_id=sample_id,
        label=label and " ".join(label.split()),
        patient_id=given.get("patient_id"),
        tissue=given.get("tissue"),
        is_normal=status.lower() == "normal" if status else bool(_NORMAL.search(label or "")),
    )
