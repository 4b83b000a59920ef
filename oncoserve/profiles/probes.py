"""Infinium probe ids."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# EPICv2 adds strand, conversion, design type and replicate number: cg00000029_TC21.
CPG_ID = re.compile(r"cg[0-9]{8}(?:_[tb][co][12][0-9]{1,2})?", re.IGNORECASE | re.ASCII)
CPG_IDS = re.compile(rf"{CPG_ID.pattern}(?:\n{CPG_ID.pattern})*+")  # In lower case.
CPG_LENGTH = 10
OTHER_PROBE_ID = re.compile(r"ch\.|rs[0-9]|ctl|nv-", re.IGNORECASE)

_PROBES_PER_ARRAY = {"27K": 27_578, "450K": 485_577, "EPIC": 866_895, "EPICv2": 937_690}
_HASH_BITS = 18


def cpg_of(probe_id: str) -> str:
    return probe_id[:CPG_LENGTH].lower()


def array_type(n_cpgs: int) -> str | None:
    for name, size in _PROBES_PER_ARRAY.items():
        if 0.94 * size <= n_cpgs <= 1.005 * size:
            return name
    return None


class ProbeSet:
    """The CpGs to read, with a lookup that takes many ids at once."""

    def __init__(self, probe_ids: Iterable[str]) -> None:
        self.ids = frozenset(probe_ids)

    def may_hold(self, words: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """By the first 8 bytes of each id, in lower case. It is wrong for about 1 id in 300."""
        return self._lookup[0].take(_hash(words))

    def holds(self, digits: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """By the 8 bytes that follow each id's `cg`."""
        keys = self._lookup[1]
        is_member: NDArray[np.bool_] = keys.take(keys.searchsorted(digits), mode="clip") == digits
        return is_member

    @cached_property
    def _lookup(self) -> tuple[NDArray[np.bool_], NDArray[np.uint64]]:
        table = np.zeros(1 << _HASH_BITS, np.bool_)
        table[_hash(_words(probe[:8] for probe in self.ids))] = True
        return table, np.sort(_words(probe[2:] for probe in self.ids))


def _words(texts: Iterable[str]) -> NDArray[np.uint64]:
    return np.frombuffer("".join(texts).encode(), "<u8")


def _hash(words: NDArray[np.uint64]) -> NDArray[np.int64]:
    # Fibonacci hashing: the top bits of a product with 2**64 / golden ratio.
    product = words * np.uint64(0x9E3779B97F4A7C15)
    product >>= np.uint64(64 - _HASH_BITS)
    return product.view(np.int64)
