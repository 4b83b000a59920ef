"""Decides what a placed read shows: variants that can be trusted, or why there are none."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from oncoserve.sequences.alignment import Alignment, align
from oncoserve.sequences.bases import BASES, TWO_BASE_CODES, other_base
from oncoserve.sequences.edits import Differences, Edit, find_differences, normalise
from oncoserve.sequences.hgvs import protein_of
from oncoserve.sequences.pairwise import related_tail
from oncoserve.sequences.seeds import Placement, SeedIndex
from schemas.sequence import Reference

MIN_ALIGNED = 50
MIN_IDENTITY = 0.98
# From these sizes on, a change can't be told from a skipped or an extra exon by its bases alone.
_LARGE_DELETION = 50
_LARGE_INSERTION = 25
# (count, within so many bases): denser than real variants come.
_MIXED_RUNS = ((3, 10), (5, 60))
_CLUSTER = (5, 40)


class NoCall(Exception):
    """One record's refusal; the rest of its batch goes on."""

    def __init__(self, reason: str, message: str, reference: Reference | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.reference = reference


@dataclass(frozen=True)
class Call:
    reference: Reference
    is_reverse: bool
    identity: float
    edits: list[Edit]
    is_read: NDArray[np.bool_]  # For each base of the CDS.
    notes: list[str] = field(default_factory=list)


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
    if _has_mixed_run(found.edits):
        found = _resolve_mixed_indel(placement, alignment, found, index)
        notes.append("A run of mixed bases was resolved into a heterozygous indel.")

    n_matches = int(found.is_read.sum()) - sum(edit.end - edit.start for edit in found.edits)
    identity = n_matches / max(n_matches + len(found.edits), 1)
    if n_matches + len(found.edits) < MIN_ALIGNED or _too_distant(n_matches, len(found.edits)):
        raise _unplaced(sequence)
    _refuse_second_sequence(placement, alignment)
    _refuse_other_ends(reference, alignment, n_matches, len(found.edits))
    found = _without_large_changes(reference, alignment, found)
    if (at := _dense_from([edit.start for edit in found.edits], *_CLUSTER)) is not None:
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


def _dense_from(positions: list[int], count: int, width: int) -> int | None:
    pairs = zip(positions, positions[count - 1 :], strict=False)
    return next((first for first, last in pairs if last - first < width), None)


def _has_mixed_run(edits: list[Edit]) -> bool:
    mixed = [edit.start for edit in edits if edit.mixed]
    return any(_dense_from(mixed, *run) is not None for run in _MIXED_RUNS)


def _resolve_mixed_indel(
    placement: Placement, alignment: Alignment, found: Differences, index: SeedIndex
) -> Differences:
    """Takes the reference allele out of the mixed bases, and aligns the allele that is left."""
    reference, cds = placement.reference, alignment.cds
    allele = list(placement.read)
    for block in (block for blocks in alignment.exons for block in blocks):
        for offset in range(block.length):
            code = allele[block.read + offset]
            allele[block.read + offset] = other_base(code, cds[block.ref + offset]) or code
    second = index.place("".join(allele))
    if second and second.reference == reference and not second.is_reverse:
        resolved = find_differences(align(second))
        shared = {edit for edit in found.edits if not edit.mixed}
        edits = [edit._replace(mixed=edit not in shared) for edit in resolved.edits]
        indels = [edit for edit in edits if edit.mixed and edit.growth]
        # The indel must account for the run, up to the few bases that it pushes off the read.
        left_over = [e for e in found.edits if e.mixed and not resolved.is_read[e.start]]
        if (
            len(indels) == 1
            and shared <= set(resolved.edits)
            and len(left_over) <= abs(indels[0].growth)
            and not _has_mixed_run(edits)
        ):
            return Differences(edits, found.is_read & resolved.is_read)
    mixed = [edit.start + 1 for edit in found.edits if edit.mixed]
    raise NoCall(
        "mixed_indel",
        f"{len(mixed)} mixed bases from c.{mixed[0]} to c.{mixed[-1]} of {reference.gene} look "
        "like a heterozygous indel that could not be resolved. Read the other strand.",
        reference,
    )


def _refuse_second_sequence(placement: Placement, alignment: Alignment) -> None:
    """Two sequences pasted as one would otherwise be answered for one of them only."""
    seeded = placement.seeded
    outside = seeded[(seeded < alignment.first.read) | (seeded >= alignment.last.read_end)]
    # Hits in a row, unlike the scattered ones that long flanks collect by chance.
    if _dense_from(outside.tolist(), MIN_ALIGNED, 2 * MIN_ALIGNED) is not None:
        raise NoCall(
            "several_sequences",
            f"The record holds {placement.reference.gene} and more of an installed gene: two "
            "sequences in one, or a rearrangement. Give each sequence its own `>` header.",
        )


def _refuse_other_ends(
    reference: Reference, alignment: Alignment, n_matches: int, n_differences: int
) -> None:
    """Trimming is for flanks. It must not carve a good match out of a paralog or an isoform."""
    cds, read, first, last = alignment.cds, alignment.read, alignment.first, alignment.last
    tails = [
        (cds[: first.ref][::-1], read[: first.read][::-1]),
        (cds[last.ref_end :], read[last.read_end :]),
    ]
    leaves_cds = any(len(ref) > 3 and len(rest) > 3 for ref, rest in tails)
    if leaves_cds and n_matches >= 2 * MIN_ALIGNED and _is_reading_frame(read):
        raise NoCall(
            "other_isoform",
            f"This coding sequence follows {_name(reference)} only from c.{first.ref + 1} to "
            f"c.{last.ref_end}: it looks like another isoform, and was not assessed.",
            reference,
        )
    more_matches, more_differences = np.sum([related_tail(*tail) for tail in tails], axis=0)
    if _too_distant(n_matches + more_matches, n_differences + more_differences):
        raise _unplaced(read)


def _is_reading_frame(read: str) -> bool:
    if len(read) % 3 or not read.startswith("ATG") or read.strip(BASES):
        return False
    return protein_of.__wrapped__(read).find("*") == len(read) // 3 - 1


def _without_large_changes(
    reference: Reference, alignment: Alignment, found: Differences
) -> Differences:
    """Refuses what may be splicing. In genomic DNA, an unclear junction is only not read."""
    edits, is_read = [], found.is_read.copy()
    for edit in found.edits:
        if not _may_be_splicing(edit, reference):
            edits.append(edit)
        elif len(alignment.exons) > 1:
            is_read[max(edit.start - 12, 0) : edit.end + 1] = False
        else:
            raise NoCall(
                "other_isoform",
                f"After c.{edit.start} of {_name(reference)}, {edit.end - edit.start} bases are "
                f"missing and {len(edit.alt)} are extra. That is another isoform, an intron or a "
                "structural change, which this sequence alone can't tell apart.",
                reference,
            )
    # A whole CDS with one intron is a transcript that retained it, unless the gene has only one.
    n_introns, junctions = len(alignment.exons) - 1, reference.junctions
    if n_introns and is_read.all() and n_introns < (2 if junctions is None else len(junctions)):
        raise NoCall(
            "other_isoform",
            f"This looks like a transcript of {reference.gene} that retains an intron after "
            f"c.{alignment.exons[0][-1].ref_end}: another isoform, which was not assessed.",
            reference,
        )
    return replace(found, edits=edits, is_read=is_read)


def _may_be_splicing(edit: Edit, reference: Reference) -> bool:
    cds, junctions = reference.cds, reference.junctions
    if edit.duplicates(cds):
        return False
    is_large = edit.end - edit.start >= _LARGE_DELETION
    if edit.alt or junctions is None:
        return is_large or len(edit.alt) >= _LARGE_INSERTION
    # The same deletion can be written at any shift from 0 to `slack` bases 5'.
    mirrored = Edit(len(cds) - edit.end, len(cds) - edit.start, "")
    slack = normalise(mirrored, cds[::-1], limit=len(cds)).start - mirrored.start
    n_ends_at_junctions = max(
        (edit.start - shift in junctions) + (edit.end - shift in junctions)
        for shift in range(slack + 1)
    )
    return n_ends_at_junctions >= (1 if is_large else 2)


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


def _name(reference: Reference) -> str:
    return f"{reference.gene} ({reference.transcript})" if reference.transcript else reference.gene
