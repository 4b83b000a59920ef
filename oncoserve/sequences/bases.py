"""The IUPAC alphabet as bit masks: two codes can be the same base if their masks overlap."""

from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray

# A code's index is its mask: A = 1, C = 2, G = 4, T = 8.
CODES = "-ACMGRSVTWYHKDBN"
BASES = "ACGT"
TWO_BASE_CODES = "MRSWYK"

_MASKS = bytes.maketrans(CODES.encode(), bytes(range(16)))
_INDEXES = bytes(BASES.index(chr(byte)) if chr(byte) in BASES else 4 for byte in range(256))
_COMPLEMENTS = str.maketrans("ACGTMRWSYKVHDB", "TGCAKYWSRMBDHV")


def masks(sequence: str) -> NDArray[np.uint8]:
    return np.frombuffer(sequence.encode().translate(_MASKS), np.uint8)


def indexes(sequence: str) -> NDArray[np.uint8]:
    """0 to 3 for A, C, G and T; 4 for any other code."""
    return np.frombuffer(sequence.encode().translate(_INDEXES), np.uint8)


def reverse_complement(sequence: str) -> str:
    return sequence.translate(_COMPLEMENTS)[::-1]


def other_base(code: str, base: str) -> str | None:
    """The second base of a two-base code that includes `base`."""
    if code in TWO_BASE_CODES and CODES.index(code) & CODES.index(base):
        return CODES[CODES.index(code) ^ CODES.index(base)]
    return None


def differing(first: str, second: str) -> NDArray[np.intp]:
    """Where two sequences of one length have different letters."""
    return np.flatnonzero(masks(first) != masks(second))


def n_shared(first: str, second: str) -> int:
    """How far, from their starts, two sequences of DNA or protein are the same."""
    return len(commonprefix([first, second]))  # noqa: RUF071


def n_compatible(first: str, second: str) -> int:
    """How far, from their starts, two sequences can be the same."""
    length = min(len(first), len(second))
    clashes = np.flatnonzero(masks(first[:length]) & masks(second[:length]) == 0)
    return int(clashes[0]) if len(clashes) else length


def kmers(sequence: str, k: int) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """The position and 2-bit code of each k-mer (k <= 32) that has no ambiguous base."""
    digits = indexes(sequence)
    n_kmers = max(len(digits) - k + 1, 0)
    wide = (digits & 3).astype(np.uint64)
    codes = np.zeros(n_kmers, np.uint64)
    for offset in range(k):
        codes <<= np.uint64(2)
        codes |= wide[offset : offset + n_kmers]
    n_ambiguous = np.concatenate(([0], np.cumsum(digits == 4)))
    positions = np.flatnonzero(n_ambiguous[k : k + n_kmers] == n_ambiguous[:n_kmers])
    return positions, codes[positions]
