"""Recognises a gene from a sample of its hashed k-mers, with no reference installed.

Stored bundles hold these hashes, so the constants here can never change.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from oncoserve.sequences.bases import kmers, reverse_complement

_K = 21
_ONE_IN = 8
_MIN_HITS = 3
# One variant spoils 21 k-mers; an ortholog at 85 to 94% identity keeps under a third of them.
_MIN_SHARE = 0.5


def sketch(cds: str) -> str:
    return np.unique(_sampled_hashes(cds)).astype(">u4").tobytes().hex()


def recognise(sequence: str, sketches: Mapping[str, str]) -> str | None:
    """The gene that the sequence is, in part or whole, on either strand."""
    strands = [_sampled_hashes(sequence), _sampled_hashes(reverse_complement(sequence))]
    n_hits = {}
    for gene, text in sketches.items():
        known = np.frombuffer(bytes.fromhex(text), ">u4")
        for hashes in strands:
            hits = np.flatnonzero(np.isin(hashes, known))
            if len(hits) < _MIN_HITS:
                continue
            # Flanks lie outside the hits, and introns can't lower the share of the sketch.
            possible = min(hits[-1] - hits[0] + 1, len(known))
            if len(hits) >= _MIN_SHARE * possible:
                n_hits[gene] = len(hits)
    return max(n_hits, key=n_hits.__getitem__, default=None)


def _sampled_hashes(sequence: str) -> NDArray[np.uint32]:
    _, codes = kmers(sequence, _K)
    mixed = codes * np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: the top bits mix best.
    sampled = mixed[mixed < np.uint64(2**64 // _ONE_IN)]
    return (sampled >> np.uint64(29)).astype(np.uint32)
