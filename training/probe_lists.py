"""Reads lists of probes: a selection, or the probes of an array."""

import json
from dataclasses import dataclass
from pathlib import Path

from oncoserve.errors import InputError
from oncoserve.limits import REQUEST_LIMITS
from oncoserve.profiles.probes import CPG_ID, cpg_of
from oncoserve.streams import open_source, text_blocks

SELECTION_FILE = "selection.json"


@dataclass(frozen=True)
class Selection:
    probe_ids: list[str]
    # Those whose samples chose the probes, as `SheetRow.patient` names them. None if unknown.
    patients: frozenset[str] | None


def read_probe_list(path: Path) -> list[str]:
    """Every CpG id in a text file, or in the first column of a Parquet file, in order."""
    if path.suffix == ".parquet":
        from pyarrow import parquet

        first_column = parquet.read_schema(path).names[:1]
        text = " ".join(map(str, parquet.read_table(path, columns=first_column)[0].to_pylist()))
    else:
        with open_source(path) as source, source.named_in_errors():
            text = "".join(text_blocks(source.stream, REQUEST_LIMITS))
    probe_ids = list(dict.fromkeys(map(cpg_of, CPG_ID.findall(text))))
    if not probe_ids:
        raise InputError(f"{path} holds no probe id, such as cg00000292.")
    return probe_ids


def read_selection(path: Path) -> Selection:
    """A probe list, with the record that `select` leaves beside it, if there is one."""
    record = path.with_name(SELECTION_FILE)
    patients = None
    if record.exists():
        try:
            patients = frozenset(json.loads(record.read_bytes())["patients"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{record} does not list the patients of the selection.") from error
    return Selection(read_probe_list(path), patients)
