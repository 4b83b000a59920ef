"""Infinium probe ids."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# EPICv2 adds strand, conversion, design type and replicate number: cg00000029_TC21.
CPG_ID = re.compile(r"cg[0-9]{8}(?:_[tb][co][12][0-9]{1,2})?", re.IGNORECASE | re.ASCII)
CPG_LENGTH = 10
OTHER_PROBE_ID = re.compile(r"ch\.|rs[0-9]|ctl|nv-", re.IGNORECASE)

_CPGS_PER_ARRAY = {"27K": 27_578, "450K": 482_421, "EPIC": 863_904, "EPICv2": 933_252}
_HASH_BITS = 18


def cpg_of(probe_id: str) -> str:
    return probe_id[:CPG_LENGTH].lower()


def array_type(n_cpgs: int) -> str | None:
    for name, size in _CPGS_PER_ARRAY.items():
        if 0.95 * size <= n_cpgs <= 1.005 * size:
            return name
    return None


class ProbeSet:
    """The CpGs to read, with a lookup that takes many ids at once."""

    def __init__(self, probe_ids: Iterable[str]) -> None:
        self.ids = frozenset(probe_ids)

    def find(self, digits: NDArray[np.uint64]) -> NDArray[np.intp]:
        """Positions of the members; an id is given as the 8 bytes that follow its `cg`."""
        keys, table = self._lookup
        candidates = np.flatnonzero(table.take(_hash(digits)))
        found = digits[candidates]
        return candidates[keys.take(keys.searchsorted(found), mode="clip") == found]

    @cached_property
    def _lookup(self) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
        keys = np.sort(np.frombuffer("".join(probe[2:] for probe in self.ids).encode(), "<u8"))
        table = np.zeros(1 << _HASH_BITS, np.bool_)
        table[_hash(keys)] = True
        return keys, table


def _hash(digits: NDArray[np.uint64]) -> NDArray[np.int64]:
    # Fibonacci hashing: the top bits of a product with 2**64 / golden ratio.
    product = digits * np.uint64(0x9E3779B97F4A7C15)
    product >>= np.uint64(64 - _HASH_BITS)
    return product.view(np.int64)
