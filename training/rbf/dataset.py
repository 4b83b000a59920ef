"""Labelled sequences, rebuilt from a table of mutations and the genes' references."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError, quoted
from oncoserve.limits import COHORT_LIMITS
from oncoserve.sequences.bases import BASES
from oncoserve.sequences.edits import Edit, apply_edits, normalise
from oncoserve.sequences.features import network_input
from oncoserve.sequences.panel import NORMAL, PAPER_CLASSES
from oncoserve.streams import text_blocks
from schemas.sequence import FeatureSet, Reference, Transform

N_FOLDS = 5
_COLUMNS = ("gene", "cds_pos", "cds_ref", "cds_alt")


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """One row for each distinct variant, and one for each gene's normal sequence."""

    classes: list[str]  # `Normal` first.
    genes: list[str]
    inputs: NDArray[np.float32]
    labels: NDArray[np.int64]
    skipped: dict[str, int]

    def subset(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, inputs=self.inputs[rows], labels=self.labels[rows])


def build_dataset(
    tables: Sequence[Path],
    references: Mapping[str, Reference],
    *,
    transform: Transform,
    features: FeatureSet,
) -> Dataset:
    skipped: Counter[str] = Counter()
    # Normalised, so that two spellings of one variant can't fall on both sides of a split.
    variants: dict[tuple[str, Edit], str] = {}
    for gene, position, deleted, inserted in (row for path in tables for row in _rows(path)):
        if gene not in references:
            skipped[f"{gene} has no reference"] += 1
            continue
        cds = references[gene].cds
        edit = Edit(position - 1, position - 1 + len(deleted), inserted)
        if cds[edit.start : edit.end] != deleted:
            skipped[f"cds_ref is not what {gene}'s reference has"] += 1
            continue
        edit = normalise(edit, cds, limit=len(cds))
        if (label := f"{gene} {_kind(edit)}") in PAPER_CLASSES:
            skipped["repeats a variant"] += (gene, edit) in variants
            variants[gene, edit] = label
        else:
            skipped["not in one of the paper's classes"] += 1

    counts = Counter(variants.values())
    classes = [NORMAL, *(name for name in PAPER_CLASSES if counts[name] >= N_FOLDS)]
    if len(classes) == 1:
        raise InputError(
            f"No class has {N_FOLDS} variants to train on. Left out: {dict(+skipped)}."
        )
    skipped[f"class has under {N_FOLDS} variants"] = sum(n for n in counts.values() if n < N_FOLDS)
    genes = list(dict.fromkeys(name.split()[0] for name in classes[1:]))
    samples: list[tuple[str, list[Edit], str]] = [(gene, [], NORMAL) for gene in genes]
    samples += [
        (g, [edit], label) for (g, edit), label in sorted(variants.items()) if label in classes
    ]
    inputs = [
        network_input(
            apply_edits(references[gene].cds, edits),
            references[gene].cds,
            transform=transform,
            features=features,
        )
        for gene, edits, _ in samples
    ]
    labels = np.array([classes.index(label) for _, _, label in samples], np.int64)
    return Dataset(
        classes=classes, genes=genes, inputs=np.stack(inputs), labels=labels, skipped=dict(+skipped)
    )


def _kind(edit: Edit) -> str | None:
    if edit.end - edit.start == len(edit.alt) == 1:
        return "Substitution"
    return "Deletion" if edit.end > edit.start and not edit.alt else None


def _rows(path: Path) -> Iterator[tuple[str, int, str, str]]:
    with path.open("rb") as file:
        lines = "".join(text_blocks(file, COHORT_LIMITS)).split("\n")
    reader = csv.DictReader(lines, delimiter="\t", restval="")
    if missing := [name for name in _COLUMNS if name not in (reader.fieldnames or ())]:
        raise InputError(f"{path.name} needs tab-separated columns named {', '.join(missing)}.")
    for row in reader:
        gene, position, deleted, inserted = (row[name].strip().upper() for name in _COLUMNS)
        if not position.isdecimal() or int(position) < 1 or (deleted + inserted).strip(BASES):
            raise InputError(
                f"{path.name} needs a position from 1 and bases of ACGT, and has "
                f"{quoted(position)}, {quoted(deleted)} and {quoted(inserted)}.",
                line=reader.line_num,
            )
        yield gene, int(position), deleted, inserted
