"""Tells another isoform from a variant, so that splicing is never reported as a huge indel."""

from dataclasses import replace

from Bio.Seq import translate

from oncoserve.sequences.alignment import Alignment
from oncoserve.sequences.bases import BASES
from oncoserve.sequences.edits import Differences, Edit, normalise
from oncoserve.sequences.refusal import NoCall
from schemas.sequence import Reference

# From these sizes on, a change can't be told from a skipped or an extra exon by its bases alone.
_LARGE_DELETION = 50
_LARGE_INSERTION = 25
_MIN_SHARED = 100  # Bases that an isoform has in common with the reference.


def refuse_other_frame(reference: Reference, alignment: Alignment) -> None:
    """A whole coding sequence that leaves the CDS has other exons, and no intronic flanks."""
    read, first, last = alignment.read, alignment.first, alignment.last
    leaves_cds = any(len(ref) > 3 and len(rest) > 3 for ref, rest in alignment.tails)
    if leaves_cds and last.ref_end - first.ref >= _MIN_SHARED and _is_reading_frame(read):
        raise NoCall(
            "other_isoform",
            f"This coding sequence follows {_name(reference)} only from c.{first.ref + 1} to "
            f"c.{last.ref_end}: it looks like another isoform, and was not assessed.",
            reference,
        )


def without_large_changes(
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


def _is_reading_frame(read: str) -> bool:
    if len(read) % 3 or not read.startswith("ATG") or read.strip(BASES):
        return False
    return bool(translate(read).find("*") == len(read) // 3 - 1)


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


def _name(reference: Reference) -> str:
    return f"{reference.gene} ({reference.transcript})" if reference.transcript else reference.gene
