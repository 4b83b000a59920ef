"""Finds a read's gene and strand, and a chain of exact matches to hang the alignment on.

Only the short stretches between these anchors are aligned base by base, so time grows with the
read's length, and not with the product of two lengths.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoserve.sequences.bases import kmers, reverse_complement
from schemas.sequence import Reference

K = 16
_MAX_COPIES = 32  # Of one k-mer in the references; the aligner bridges commoner ones.
_MAX_HITS = 2_000_000
_MAX_ANCHORS = 500
_END_REWARD = 18  # Of two copies of a repeat, prefer the one at the CDS's start or end.


class Block(NamedTuple):
    """An ungapped stretch of an alignment, by its 0-based starts."""

    ref: int
    read: int
    length: int

    @property
    def ref_end(self) -> int:
        return self.ref + self.length

    @property
    def read_end(self) -> int:
        return self.read + self.length

    def moved(self, *, start: int = 0, end: int = 0) -> "Block":
        """With its ends shifted to the right along its diagonal."""
        return Block(self.ref + start, self.read + start, self.length - start + end)


@dataclass(frozen=True)
class Placement:
    reference: Reference
    read: str  # On the reference's strand.
    is_reverse: bool
    anchors: list[Block]
    coding: slice  # The part of `read` between the reference's UTRs, where it holds them.
    seeded: NDArray[np.intp]  # Where in `read` a k-mer of any gene starts, on either strand.


class SeedIndex:
    def __init__(self, references: Sequence[Reference]) -> None:
        self._references = references
        self._starts = np.cumsum([0] + [len(reference.cds) + 1 for reference in references])
        positions, codes = kmers("N".join(reference.cds for reference in references), K)
        order = np.argsort(codes, kind="stable")
        self._positions = positions[order]
        self._codes, self._first, self._copies = np.unique(
            codes[order], return_index=True, return_counts=True
        )

    def place(self, sequence: str) -> Placement | None:
        """On the gene and strand that share the most k-mers; a tie goes to the first gene."""
        strands = [sequence, reverse_complement(sequence)]
        hits = [self._hits(strand) for strand in strands]
        genes = [np.searchsorted(self._starts, at_ref, side="right") - 1 for at_ref, _ in hits]
        counts = np.array([np.bincount(found, minlength=len(self._references)) for found in genes])
        if not counts.any():
            return None
        strand, gene = (int(i) for i in np.unravel_index(counts.argmax(), counts.shape))
        at_ref, at_read = (positions[genes[strand] == gene] for positions in hits[strand])
        reference, read = self._references[gene], strands[strand]
        # A UTR may repeat a piece of its CDS, as CDKN2A's does.
        coding = _between_utrs(reference, read)
        inside = (at_read >= coding.start) & (at_read + K <= coding.stop)
        if not inside.any():
            return None
        matches = _exact_matches(at_ref[inside] - self._starts[gene], at_read[inside])
        is_seeded = np.zeros(len(sequence), bool)
        is_seeded[hits[strand][1]] = True
        is_seeded[len(sequence) - K - hits[1 - strand][1]] = True
        anchors = _chain(matches, len(reference.cds))
        return Placement(reference, read, strand == 1, anchors, coding, np.flatnonzero(is_seeded))

    def _hits(self, read: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions, in the joined references and in the read, of each shared k-mer."""
        positions, codes = kmers(read, K)
        order = np.argsort(codes)  # Searching in order is several times faster.
        positions, codes = positions[order], codes[order]
        slots = np.minimum(np.searchsorted(self._codes, codes), len(self._codes) - 1)
        copies = np.where(self._codes[slots] == codes, self._copies[slots], 0)
        copies[copies > (_MAX_COPIES if copies.sum() <= _MAX_HITS else 1)] = 0
        offsets = np.repeat(self._first[slots] - np.cumsum(copies) + copies, copies)
        return self._positions[offsets + np.arange(len(offsets))], np.repeat(positions, copies)


def _between_utrs(reference: Reference, read: str) -> slice:
    def landmark(*choices: str) -> str:
        return next((c for c in choices if len(c) >= K and c not in reference.cds), "")

    before = landmark(reference.utr5[-K:], reference.utr5[-2 * K :])
    after = landmark(reference.utr3[:K], reference.utr3[: 2 * K])
    start = read.index(before) + len(before) if before in read else 0
    end = read.find(after, start) if after else -1
    return slice(start, end if end >= 0 else len(read))


def _exact_matches(at_ref: NDArray[np.intp], at_read: NDArray[np.intp]) -> list[Block]:
    """Runs of hits on one diagonal, in the read's order, less those inside a longer one."""
    keys = np.sort((at_ref - at_read << 32) + at_read)
    firsts = np.flatnonzero(np.diff(keys, prepend=keys[0] - 2) != 1)
    lengths = np.diff(firsts, append=len(keys)) + K - 1
    reads = keys[firsts] & 0xFFFFFFFF
    refs = (keys[firsts] >> 32) + reads
    order = np.lexsort((-lengths, reads))
    ends = (reads + lengths)[order]
    reach = np.maximum.accumulate(ends)
    # Matches of the very same bases all stay: only the chain can choose among copies of a repeat.
    starts = reads[order]
    kept = order[(ends == reach) & (starts == starts[np.searchsorted(reach, reach)])]
    longest = np.sort(np.argsort(-lengths[kept], kind="stable")[:_MAX_ANCHORS])
    return [Block(int(refs[i]), int(reads[i]), int(lengths[i])) for i in kept[longest]]


def _chain(matches: list[Block], cds_length: int) -> list[Block]:
    """The best-scoring matches that follow each other in both sequences, cut not to overlap."""
    if len(matches) == 1:
        return matches
    refs, reads, lengths = np.array(matches).T
    scores = 2.0 * lengths + _END_REWARD * (refs == 0)
    before = np.full(len(matches), -1)
    for i, match in enumerate(matches[1:], start=1):
        overlap = np.maximum(refs[:i] - match.ref, reads[:i] - match.read) + lengths[:i]
        gain = match.length - np.maximum(overlap, 0)
        shift = np.abs(refs[:i] - reads[:i] - (match.ref - match.read))
        # Logarithmic, so that an intron costs little more than a deletion.
        cost = np.where(shift > 0, 16 + 2 * np.log2(shift + 1), 0)
        # At the CDS's start, both copies of a duplication count, or the first would pass for UTR.
        read_overlap = reads[:i] + lengths[:i] - match.read
        is_tandem = (refs[:i] == 0) & (read_overlap >= 0)
        explained = np.where(is_tandem, match.length - read_overlap, gain)
        options = np.where(gain > 0, scores[:i] + 2 * explained - cost, -np.inf)
        if options.max() > scores[i]:
            scores[i], before[i] = options.max(), options.argmax()
    scores += _END_REWARD * (refs + lengths == cds_length)
    path = [int(scores.argmax())]
    while before[path[-1]] >= 0:
        path.append(int(before[path[-1]]))
    chain = [matches[path.pop()]]
    for i in reversed(path):
        last, match = chain[-1], matches[i]
        chain.append(
            match.moved(start=max(last.ref_end - match.ref, last.read_end - match.read, 0))
        )
    return chain
