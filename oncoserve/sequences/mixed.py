"""Sanger reads of two alleles: mixed bases, and the run of them that follows an indel."""

from oncoserve.sequences.alignment import Alignment, align
from oncoserve.sequences.bases import other_base
from oncoserve.sequences.edits import Differences, Edit, dense_from, find_differences
from oncoserve.sequences.refusal import NoCall
from oncoserve.sequences.seeds import Placement, SeedIndex
from schemas.sequence import Reference

# (count, within so many bases): denser than real substitutions come.
_MIXED_RUNS = ((3, 10), (5, 60))
# Half of all mixed bases fit any reference, so a noisy flank aligns this far by chance.
_EDGE = 6


def has_mixed_run(edits: list[Edit]) -> bool:
    mixed = [edit.start for edit in edits if edit.mixed]
    return any(dense_from(mixed, *run) is not None for run in _MIXED_RUNS)


def resolve_mixed_indel(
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
            and len(left_over) <= abs(indels[0].growth) + _EDGE
            and not has_mixed_run(edits)
        ):
            return Differences(edits, found.is_read & resolved.is_read)
    mixed = [edit.start + 1 for edit in found.edits if edit.mixed]
    raise NoCall(
        "mixed_indel",
        f"{len(mixed)} mixed bases from c.{mixed[0]} to c.{mixed[-1]} of {reference.gene} look "
        "like a heterozygous indel that could not be resolved. Read the other strand.",
        reference,
    )


def without_mixed_edges(
    reference: Reference, alignment: Alignment, found: Differences
) -> Differences:
    """A mixed base just before the alignment breaks off is not read, unless an exon ends there."""
    first, last = alignment.first.ref, alignment.last.ref_end
    natural = (0, len(reference.cds), *(reference.junctions or ()))
    start = first if first in natural else first + _EDGE
    end = last if last in natural else last - _EDGE
    doubtful = [edit for edit in found.edits if edit.mixed and not start <= edit.start < end]
    is_read = found.is_read.copy()
    is_read[[edit.start for edit in doubtful]] = False
    return Differences([edit for edit in found.edits if edit not in doubtful], is_read)
