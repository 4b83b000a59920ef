"""Aligns a placed read to its CDS: bridges the anchors, splices out introns, and trims flanks."""

from dataclasses import dataclass

from oncoserve.sequences.bases import differing, n_compatible
from oncoserve.sequences.pairwise import align_between, extend
from oncoserve.sequences.seeds import Block, K, Placement
from schemas.sequence import Reference

_MIN_INTRON = 60
_MAX_BRIDGE = 400  # Longer stretches with no anchor are not related, and are left unaligned.
_MAX_OVERSHOOT = 12  # How far matches may run on into an intron by chance.
_MAX_UNDERSHOOT = 20


@dataclass(frozen=True)
class Alignment:
    """Blocks in order, grouped by exon. What lies between two blocks of an exon is a change."""

    cds: str
    read: str
    exons: list[list[Block]]

    @property
    def first(self) -> Block:
        return self.exons[0][0]

    @property
    def last(self) -> Block:
        return self.exons[-1][-1]

    @property
    def tails(self) -> list[tuple[str, str]]:
        """What is left of the CDS and of the read at each end, written outwards."""
        return [
            (self.cds[: self.first.ref][::-1], self.read[: self.first.read][::-1]),
            (self.cds[self.last.ref_end :], self.read[self.last.read_end :]),
        ]


def align(placement: Placement) -> Alignment:
    reference, read = placement.reference, placement.read
    cds, anchors = reference.cds, placement.anchors
    exons = [[anchors[0]]]
    for anchor in anchors[1:]:
        _bridge(exons, anchor, reference, read)

    junctions = reference.junctions
    # A UTR marks where the CDS ends, however its last codons have changed.
    exons[-1] = _finish(
        exons[-1], cds, read[: placement.coding.stop], reference.utr3, junctions, "GT"
    )
    # The 5' end is the 3' end of the mirror image, where an acceptor's AG reads GA.
    mirrored = _finish(
        _mirror(exons[0], cds, read),
        cds[::-1],
        read[placement.coding.start :][::-1],
        reference.utr5[::-1],
        None if junctions is None else tuple(len(cds) - at for at in junctions),
        "GA",
    )
    exons[0] = _mirror(mirrored, cds, read)
    return Alignment(cds, read, exons)


def _bridge(exons: list[list[Block]], anchor: Block, reference: Reference, read: str) -> None:
    """Adds the anchor, and whatever aligns between it and the last block."""
    cds, blocks = reference.cds, exons[-1]
    ref_gap = cds[blocks[-1].ref_end : anchor.ref]
    read_gap = read[blocks[-1].read_end : anchor.read]
    if (
        len(read_gap) - len(ref_gap) < _MIN_INTRON
        and max(len(ref_gap), len(read_gap)) < _MAX_BRIDGE
    ):
        _append(blocks, align_between(ref_gap, read_gap))
        blocks.append(anchor)
        return
    _grow(blocks, cds[: anchor.ref], read[: anchor.read], to_the_ends=False)
    mirrored = _mirror([anchor], cds, read)
    ref_left, read_left = cds[blocks[-1].ref_end :], read[blocks[-1].read_end :]
    _grow(mirrored, ref_left[::-1], read_left[::-1], to_the_ends=False)
    following = _mirror(mirrored, cds, read)
    if spliced := _splice(blocks[-1], following[0], reference, read):
        blocks[-1], following[0] = spliced
        exons.append(following)
    else:
        blocks.extend(following)


def _splice(
    left: Block, right: Block, reference: Reference, read: str
) -> tuple[Block, Block] | None:
    """The two blocks, moved to meet across an intron that has its donor and acceptor."""
    cds, junctions = reference.cds, reference.junctions
    n_unaligned = right.ref - left.ref_end
    if right.read - left.read_end - n_unaligned < _MIN_INTRON or n_unaligned > _MAX_UNDERSHOOT:
        return None
    lowest = max(left.ref + 1, left.ref_end - _MAX_OVERSHOOT)
    highest = min(right.ref_end - 1, right.ref + _MAX_OVERSHOOT)
    options = []
    for at in range(lowest, highest + 1):
        before, after = left.moved(end=at - left.ref_end), right.moved(start=at - right.ref)
        intron = read[before.read_end : after.read]
        if intron[:2] not in ("GT", "GC") or intron[-2:] != "AG":
            continue
        # After a deletion beside the intron, its true site shows as a new one inside the exon.
        if (
            "GT" in read[before.read_end - 6 : before.read_end] and "GT" not in cds[at - 6 : at]
        ) or ("AG" in read[after.read : after.read + 6] and "AG" not in cds[at : at + 6]):
            continue
        joined = (
            read[before.read_end - (at - lowest) : before.read_end]
            + read[after.read : after.read + highest - at]
        )
        n_changes = len(differing(cds[lowest:highest], joined))
        # Where the exons are unknown, chance could supply both a rare donor and a variant.
        is_likely = n_changes + (intron[1] == "C") <= 1
        if is_likely if junctions is None else (at in junctions and n_changes <= 2):
            options.append((n_changes, before, after))
    return min(options)[1:] if options else None


def _finish(
    blocks: list[Block],
    cds: str,
    read: str,
    utr: str,
    junctions: tuple[int, ...] | None,
    splice_site: str,
) -> list[Block]:
    """Carries the alignment from its last anchor to where the read leaves the CDS."""
    blocks = list(blocks)
    _grow(blocks, cds, read, to_the_ends=True)
    last = blocks[-1]
    if last.ref_end == len(cds) or last.read_end == len(read):
        return blocks
    whole = last.moved(end=len(cds) - last.ref_end)
    tail = slice(max(last.length - K, 0), None)
    if (
        whole.read_end <= len(read)
        and (not utr or utr.startswith(read[whole.read_end : whole.read_end + K]))
        and len(differing(cds[whole.ref :][tail], read[whole.read : whole.read_end][tail])) == 1
    ):
        return [*blocks[:-1], whole]  # One substitution, and the read runs on into the UTR.

    shifts = range(-min(_MAX_OVERSHOOT, last.length - 1), _MAX_UNDERSHOOT + 1)
    for shift in sorted(shifts, key=abs):
        moved = last.moved(end=shift)
        at_site = read.startswith(splice_site, moved.read_end)
        is_junction = moved.ref_end in (junctions or ())
        if shift > 0:
            # Only a known exon end may take in a variant that has few matches beyond it.
            gained = cds[last.ref_end : moved.ref_end], read[last.read_end : moved.read_end]
            is_exon_end = is_junction and at_site and len(differing(*gained)) == 1
        elif junctions is None:
            is_exon_end = at_site and shift >= -_MAX_OVERSHOOT // 2
        else:
            is_exon_end = is_junction and (at_site or shift >= -_MAX_OVERSHOOT // 2)
        if is_exon_end:
            return [*blocks[:-1], moved]
    return blocks


def _grow(blocks: list[Block], cds: str, read: str, *, to_the_ends: bool) -> None:
    """Extends the last block over ambiguous bases, which hold no anchor, then past differences."""
    last = blocks[-1]
    last = blocks[-1] = last.moved(end=n_compatible(cds[last.ref_end :], read[last.read_end :]))
    _append(blocks, extend(cds[last.ref_end :], read[last.read_end :], to_the_ends=to_the_ends))


def _append(blocks: list[Block], more: list[Block]) -> None:
    """`more` counts its positions from the end of `blocks`."""
    origin = blocks[-1]
    for block in more:
        if block.ref == block.read == 0:
            blocks[-1] = origin.moved(end=block.length)
        else:
            blocks.append(
                Block(origin.ref_end + block.ref, origin.read_end + block.read, block.length)
            )


def _mirror(blocks: list[Block], cds: str, read: str) -> list[Block]:
    """The same blocks, with both sequences written backwards."""
    return [Block(len(cds) - b.ref_end, len(read) - b.read_end, b.length) for b in blocks[::-1]]
