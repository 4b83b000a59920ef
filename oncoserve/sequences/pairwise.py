"""Base-by-base alignment of short stretches, with Biopython.

A match scores 2, its information in bits, so a penalty says how much chance agreement it takes to
believe a difference.
"""

from functools import cache
from typing import Literal

import numpy as np
from Bio.Align import Alignment, PairwiseAligner, substitution_matrices

from oncoserve.sequences.bases import BASES, CODES, differing
from oncoserve.sequences.seeds import Block

Scoring = Literal["between", "end", "whole end", "related"]

# Mismatch, gap opening, gap extension, and the reward for ending both sequences together.
_SCORES: dict[Scoring, tuple[float, float, float, float]] = {
    "between": (-5, -9, -0.5, 0),
    # Past the last anchor may lie an intron or a primer: a difference needs 9 matches beyond it.
    "end": (-17, -21, -0.5, 4),
    # A read that ends exactly where the CDS does is evidence in itself.
    "whole end": (-17, -19, -0.5, 36),
    "related": (-3, -8, -2, 0),
}
_END_REWARD = 4  # For reaching the end of one sequence: 7 matches are then enough.
_START_REWARD = 10_000  # Pins a local alignment to the start of both sequences.
_REF_WINDOW = 120
_READ_WINDOW = 160


def align_between(ref: str, read: str) -> list[Block]:
    """End to end."""
    return _blocks(_aligner("between").align(ref, read)[0]) if ref and read else []


def extend(ref: str, read: str, *, to_the_ends: bool) -> list[Block]:
    """From the start of both, as far as the agreement is beyond chance.

    `to_the_ends` says that the CDS and the read end where `ref` and `read` do.
    """
    if not ref or not read:
        return []
    if not to_the_ends:
        return _extend(ref, read, "end", mark_ends=False)[0]
    blocks, _ = _extend(ref, read, "whole end", mark_ends=True)
    if blocks and (blocks[-1].ref_end, blocks[-1].read_end) == (len(ref), len(read)):
        is_ungapped = blocks[-1].length == len(ref) == len(read)
        # A gap needs the start or stop codon beyond it, or a missing end would pass for one.
        if is_ungapped or (blocks[-1].length >= 3 and ref[-3:] == read[-3:]):
            return blocks
    return _extend(ref, read, "end", mark_ends=True)[0]


def related_tail(ref: str, read: str) -> tuple[int, int]:
    """Matches and differences, if the two start out like a paralog and its gene; else zeros."""
    if not ref or not read:
        return 0, 0
    blocks, score = _extend(ref, read, "related", mark_ends=False)
    if score < 20:
        return 0, 0
    n_mismatches = sum(
        len(differing(ref[b.ref : b.ref_end], read[b.read : b.read_end]))
        - read[b.read : b.read_end].count("N")
        for b in blocks
    )
    return sum(b.length for b in blocks) - n_mismatches, n_mismatches + len(blocks) - 1


def _extend(ref: str, read: str, scoring: Scoring, *, mark_ends: bool) -> tuple[list[Block], float]:
    mark = "$" if mark_ends else ""
    alignment = _aligner(scoring).align(
        "^" + (ref + mark)[:_REF_WINDOW], "^" + (read + mark)[:_READ_WINDOW]
    )[0]
    blocks = []
    for marked in _blocks(alignment):
        block = Block(marked.ref - 1, marked.read - 1, marked.length)
        past_end = max(block.ref_end - len(ref), block.read_end - len(read), 0)
        block = block.moved(start=1 if block.ref < 0 else 0, end=-past_end)
        if block.length > 0:
            blocks.append(block)
    return blocks, alignment.score - _START_REWARD


def _blocks(alignment: Alignment) -> list[Block]:
    return [
        Block(int(ref), int(read), int(ref_end - ref))
        for (ref, ref_end), (read, _) in zip(*alignment.aligned, strict=True)
    ]


@cache
def _aligner(scoring: Scoring) -> PairwiseAligner:
    mismatch, opening, extension, both_ends = _SCORES[scoring]
    alphabet = CODES[1:] + "^$"
    scores = np.full((len(alphabet), len(alphabet)), -float(_START_REWARD))
    for base in BASES:
        for code in CODES[1:]:
            mask = CODES.index(code)
            agreement = 2 - np.log2(mask.bit_count()) if mask & CODES.index(base) else mismatch
            scores[alphabet.index(base), alphabet.index(code)] = agreement
    scores[-1, :-2] = scores[:-2, -1] = _END_REWARD
    scores[-1, -1] = both_ends
    scores[-2, -2] = _START_REWARD
    return PairwiseAligner(
        mode="global" if scoring == "between" else "local",
        substitution_matrix=substitution_matrices.Array(alphabet, dims=2, data=scores),
        open_gap_score=opening,
        extend_gap_score=extension,
    )
