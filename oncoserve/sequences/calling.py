"""Decides what a read shows: variants that can be trusted, or why there are none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oncoserve.sequences.alignment import Alignment, align
from oncoserve.sequences.bases import TWO_BASE_CODES
from oncoserve.sequences.edits import Differences, Edit, dense_from, find_differences
from oncoserve.sequences.isoforms import refuse_other_frame, without_large_changes
from oncoserve.sequences.mixed import has_mixed_run, resolve_mixed_indel, without_mixed_edges
from oncoserve.sequences.pairwise import related_tail
from oncoserve.sequences.refusal import NoCall
from oncoserve.sequences.seeds import Placement, SeedIndex
from schemas.sequence import Reference

MIN_ALIGNED = 50
MIN_IDENTITY = 0.98
_CLUSTER = (5, 40)  # So many variants within so many bases are noise or another exon.


@dataclass(frozen=True)
class Call:
    reference: Reference
    is_reverse: bool
    identity: float
    edits: list[Edit]
    is_read: NDArray[np.bool_]  # For each base of the CDS.
    notes: list[str]


def call_variants(sequence: str, index: SeedIndex) -> Call:
    """Raises `NoCall` unless the differences from one reference are plain."""
    if len(sequence) < MIN_ALIGNED:
        raise NoCall("too_short", f"{len(sequence)} bases are too few: a read needs {MIN_ALIGNED}.")
    placement = index.place(sequence)
    if placement is None:
        raise _unplaced(sequence)
    reference = placement.reference
    alignment = align(placement)
    found = find_differences(alignment)
    notes = []
    if has_mixed_run(found.edits):
        found = resolve_mixed_indel(placement, alignment, found, index)
        notes.append("A run of mixed bases was resolved into a heterozygous indel.")
    found = without_mixed_edges(reference, alignment, found)

    n_matches = int(found.is_read.sum()) - sum(edit.end - edit.start for edit in found.edits)
    identity = n_matches / max(n_matches + len(found.edits), 1)
    if n_matches + len(found.edits) < MIN_ALIGNED or _too_distant(n_matches, len(found.edits)):
        raise _unplaced(sequence)
    _refuse_second_sequence(placement, alignment)
    refuse_other_frame(reference, alignment)
    # Trimming is for flanks. It must not carve a good match out of a paralog.
    more_matches, more_edits = np.sum([related_tail(*tail) for tail in alignment.tails], axis=0)
    if _too_distant(n_matches + more_matches, len(found.edits) + more_edits):
        raise _unplaced(sequence)
    found = without_large_changes(reference, alignment, found)
    if (at := dense_from([edit.start for edit in found.edits], *_CLUSTER)) is not None:
        raise NoCall(
            "clustered_differences",
            f"From c.{at + 1}, the read differs from {reference.gene} too densely for separate "
            "variants. It may be of poor quality there, or another isoform.",
            reference,
        )
    notes += _notes(alignment, found)
    return Call(reference, placement.is_reverse, identity, found.edits, found.is_read, notes)


def _too_distant(n_matches: int, n_differences: int) -> bool:
    return n_matches < round(MIN_IDENTITY * (n_matches + n_differences), 6)


def _unplaced(sequence: str) -> NoCall:
    if sum(map(sequence.count, TWO_BASE_CODES)) > len(sequence) / 4:
        return NoCall(
            "mixed_indel",
            "The read is mixed nearly throughout, as after a heterozygous indel, and no gene can "
            "be told from it. Read the other strand.",
        )
    return NoCall(
        "unknown_gene",
        f"No installed gene matches {MIN_ALIGNED} bases or more of this sequence at "
        f"{MIN_IDENTITY:.0%} identity. It may be another gene, a paralog, or not human.",
    )


def _refuse_second_sequence(placement: Placement, alignment: Alignment) -> None:
    """Two sequences pasted as one would otherwise be answered for one of them only."""
    seeded = placement.seeded
    outside = seeded[(seeded < alignment.first.read) | (seeded >= alignment.last.read_end)]
    # Hits in a row, unlike the scattered ones that long flanks collect by chance.
    if dense_from(outside.tolist(), MIN_ALIGNED, 2 * MIN_ALIGNED) is not None:
        raise NoCall(
            "several_sequences",
            f"The record holds {placement.reference.gene} and more of an installed gene: two "
            "sequences in one, or a rearrangement. Give each sequence its own `>` header.",
        )


def _notes(alignment: Alignment, found: Differences) -> list[str]:
    first, last, notes = alignment.first, alignment.last, []
    if n_introns := len(alignment.exons) - 1:
        notes.append(f"Introns spliced out: {n_introns}. Splice sites were not assessed.")
    flanks = [
        (first.read, f"before c.{first.ref + 1}", first.ref == 0),
        (
            len(alignment.read) - last.read_end,
            f"after c.{last.ref_end}",
            last.ref_end == len(alignment.cds),
        ),
    ]
    for n_bases, where, is_outside_cds in flanks:
        if n_bases and is_outside_cds:
            notes.append(f"Bases {where}, outside the CDS, that were not assessed: {n_bases}.")
        elif n_bases:
            notes.append(
                f"Bases trimmed {where} (intron, primer or another exon): {n_bases}. "
                "Splice sites were not assessed."
            )
    if n_unread := int((~found.is_read[first.ref : last.ref_end]).sum()):
        notes.append(f"Bases inside the read that were ambiguous or did not align: {n_unread}.")
    return notes
