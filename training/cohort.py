"""Labelled samples: a beta matrix joined to its sample sheet."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError, quoted
from training.matrix import BetaMatrix
from training.sheet import SheetRow

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Cohort:
    matrix: BetaMatrix
    rows: NDArray[np.intp]  # Each sample's row of the matrix.
    samples: list[SheetRow]
    left_out: dict[str, str]  # Why, by sample id.

    @cached_property
    def classes(self) -> list[str]:
        return sorted({sample.label or "" for sample in self.samples})

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return np.array([self.classes.index(sample.label or "") for sample in self.samples])

    @cached_property
    def patients(self) -> NDArray[np.int64]:
        return np.unique([sample.patient for sample in self.samples], return_inverse=True)[1]

    @cached_property
    def is_normal(self) -> NDArray[np.bool_]:
        return np.array([sample.is_normal for sample in self.samples])

    @property
    def normal_classes(self) -> list[str]:
        return [c for i, c in enumerate(self.classes) if self.is_normal[self.labels == i].all()]

    def betas(self, columns: NDArray[np.intp]) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.matrix.take(columns)[self.rows])


def join_cohort(
    matrix: BetaMatrix, sheet: dict[str, SheetRow], *, max_missing: float | None = None
) -> Cohort:
    """Matches samples by id, and says which are left out and why."""
    if not sheet.keys() & set(matrix.sample_ids):
        raise InputError(
            f"No sample is in both files. The betas have {_some(matrix.sample_ids)}; "
            f"the sheet has {_some(list(sheet))}."
        )
    missing = _missing_share(matrix)
    if max_missing is None:
        # The pan-cancer paper's limits: 10% on 27K arrays, 20% on 450K.
        max_missing = 0.1 if 20_000 < len(matrix.probe_ids) < 30_000 else 0.2
    left_out = dict.fromkeys(sorted(sheet.keys() - set(matrix.sample_ids)), "no betas")
    rows = []
    for row, sample_id in enumerate(matrix.sample_ids):
        if sample_id not in sheet or sheet[sample_id].label is None:
            left_out[sample_id] = "no label"
        elif missing[row] > max_missing:
            left_out[sample_id] = f"over {max_missing:.0%} of values missing (--max-missing)"
        else:
            rows.append(row)
    for why, count in Counter(left_out.values()).items():
        ids = [sample_id for sample_id, reason in left_out.items() if reason == why]
        logger.warning("Left out, with %s: %d (%s).", why, count, _some(ids, most=20))
    samples = [sheet[matrix.sample_ids[row]] for row in rows]
    _check_spelling({sample.label or "" for sample in samples})
    return Cohort(matrix=matrix, rows=np.array(rows, np.intp), samples=samples, left_out=left_out)


def _missing_share(matrix: BetaMatrix) -> NDArray[np.float64]:
    """Among probes that most samples have: a pipeline's mask says nothing of one sample."""
    n_missing, n_probes = np.zeros(len(matrix.sample_ids)), 0
    for block in matrix.blocks():
        is_missing = np.isnan(block)
        is_usual = is_missing.mean(axis=0) <= 0.5
        n_missing += (is_missing & is_usual).sum(axis=1)
        n_probes += int(is_usual.sum())
    return n_missing / max(n_probes, 1)


def _check_spelling(labels: set[str]) -> None:
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        if "\N{REPLACEMENT CHARACTER}" in label:
            raise InputError(f"The label {quoted(label)} is not UTF-8. Save the sheet as UTF-8.")
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            raise InputError(f"The labels {quoted(other)} and {quoted(label)} differ only in case.")


def _some(ids: Sequence[str], most: int = 3) -> str:
    return ", ".join([*map(quoted, ids[:most]), *["..."] * (len(ids) > most)]) or "none"
