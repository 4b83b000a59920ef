"""Turns an alignment into the changes that HGVS would name, and the bases that were not read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoserve.sequences.alignment import Alignment
from oncoserve.sequences.bases import BASES, differing, n_shared, other_base
from oncoserve.sequences.seeds import Block

_UNREAD_MARGIN = 3


class Edit(NamedTuple):
    """`cds[start:end]` becomes `alt`."""

    start: int
    end: int
    alt: str
    mixed: bool = False

    @property
    def growth(self) -> int:
        return len(self.alt) - (self.end - self.start)

    def duplicates(self, cds: str) -> bool:
        """For an edit that is shifted 3'."""
        return self.start == self.end and cds.endswith(self.alt, 0, self.start)


@dataclass(frozen=True)
class Differences:
    edits: list[Edit]  # In order, and normalised.
    is_read: NDArray[np.bool_]  # For each base of the CDS.


def apply_edits(cds: str, edits: Iterable[Edit]) -> str:
    pieces, done = [], 0
    for edit in edits:
        pieces += [cds[done : edit.start], edit.alt]
        done = edit.end
    return "".join(pieces) + cds[done:]


def dense_from(positions: list[int], count: int, width: int) -> int | None:
    """The first of `count` sorted positions that lie within `width` bases."""
    pairs = zip(positions, positions[count - 1 :], strict=False)
    return next((first for first, last in pairs if last - first < width), None)


def find_differences(alignment: Alignment) -> Differences:
    cds = alignment.cds
    is_read = np.zeros(len(cds), bool)
    edits = []
    for blocks in alignment.exons:
        is_read[blocks[0].ref : blocks[-1].ref_end] = True
        plain, unsure = [], []
        for edit in _raw_edits(blocks, cds, alignment.read):
            is_one_base = edit.end - edit.start == len(edit.alt) == 1
            if not edit.alt.strip(BASES):
                plain.append(edit)
            elif is_one_base and (base := other_base(edit.alt, cds[edit.start])):
                edits.append(edit._replace(alt=base, mixed=True))
            else:
                unsure.append(edit)
        for edit in unsure:
            _mark_unread(is_read, edit)
        for edit in _merged(plain, cds, limit=blocks[-1].ref_end):
            # A run of N seldom has the length of what it stands for.
            before = max(edit.start - _UNREAD_MARGIN, blocks[0].ref)
            after = min(edit.end + _UNREAD_MARGIN, blocks[-1].ref_end)
            if not is_read[slice(before, after) if edit.growth else slice(*edit[:2])].all():
                _mark_unread(is_read, edit)
            else:
                edits.append(edit)
    return Differences(sorted(edits), is_read)


def normalise(edit: Edit, cds: str, *, limit: int) -> Edit:
    """Without the bases that it leaves as they are, and as far 3' as `limit` allows."""
    start, end, alt, _ = edit
    n_same = n_shared(cds[start:end], alt)
    start, alt = start + n_same, alt[n_same:]
    n_same = n_shared(cds[start:end][::-1], alt[::-1])
    end, alt = end - n_same, alt[: len(alt) - n_same]
    if start == end or not alt:
        moving = alt or cds[start:end]
        following = cds[end:limit]
        shift = n_shared(moving + following, following)
        start, end, alt = start + shift, end + shift, (alt + following)[shift : shift + len(alt)]
    return Edit(start, end, alt, edit.mixed)


def _raw_edits(blocks: list[Block], cds: str, read: str) -> Iterator[Edit]:
    ref_end, read_end = blocks[0].ref, blocks[0].read
    for block in blocks:
        if (block.ref, block.read) != (ref_end, read_end):
            yield Edit(ref_end, block.ref, read[read_end : block.read])
        ref_end, read_end = block.ref_end, block.read_end
        for at in differing(cds[block.ref : ref_end], read[block.read : read_end]).tolist():
            yield Edit(block.ref + at, block.ref + at + 1, read[block.read + at])


def _mark_unread(is_read: NDArray[np.bool_], edit: Edit) -> None:
    margin = int(edit.start == edit.end)  # An insertion has no base of its own.
    is_read[max(edit.start - margin, 0) : edit.end + margin] = False


def _merged(edits: list[Edit], cds: str, *, limit: int) -> list[Edit]:
    merged: list[Edit] = []
    for edit in edits:
        while merged:
            previous = normalise(merged[-1], cds, limit=edit.start)
            if not (_are_one(merged[-1], edit) or _are_one(previous, edit)):
                merged[-1] = previous
                break
            first = merged.pop()
            edit = Edit(first.start, edit.end, first.alt + cds[first.end : edit.start] + edit.alt)
        merged.append(edit)
    if merged:
        merged[-1] = normalise(merged[-1], cds, limit=limit)
    return [edit for edit in merged if edit.alt or edit.end > edit.start]


def _are_one(first: Edit, second: Edit) -> bool:
    """Whether HGVS writes two changes as one delins."""
    n_between = second.start - first.end
    if not first.growth and not second.growth:
        return n_between == 0 or (first.end - 1) // 3 == second.start // 3
    if first.growth % 3 and (first.growth + second.growth) % 3 == 0 and n_between <= 12:
        return True  # Apart, one in-frame change would be named as two frameshifts.
    # Part of an inserted sequence may match the deleted one by chance, and then it is no evidence
    # of two events. A match of n bases has (deleted x inserted) places to arise, each at 4^-n.
    n_places = (second.end - first.start) * (len(first.alt) + n_between + len(second.alt))
    return n_between <= 1 or (n_between <= 6 and 4**n_between <= 10 * n_places)
