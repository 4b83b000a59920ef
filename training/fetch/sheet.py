"""The sample sheet that a fetch leaves beside the betas."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from oncoserve.profiles.stream import read_sample_ids
from oncoserve.streams import open_source
from training.store.sources import cohort_options
from training.store.whole import written_whole

Row = Mapping[str, str]


def write_sheet(path: Path, rows: Sequence[Row]) -> None:
    columns = list(dict.fromkeys(["sample_id", *(name for row in rows for name in row)]))
    with written_whole(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def samples_of(matrix: Path) -> list[str]:
    """The ids that the trainers will read from a matrix."""
    with open_source(matrix) as source, source.named_in_errors():
        return [name or "" for name in read_sample_ids(source.stream, cohort_options())]
