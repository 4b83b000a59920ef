"""The fast path: drops the probes that nobody asked for, without parsing them.

It only drops. Everything that is wanted, ragged or in any way unusual goes on to the one
parser, so no value that is used escapes a check.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from oncoserve.profiles.probes import CPG_LENGTH, ProbeSet

# Under this size, numpy's cost per call is more than the skim saves.
SMALL_BYTES = 8192

_NEWLINE, _QUOTE, _SPACE = b'\n" '
_LOWER_CASE = 0x2020
_CG = int.from_bytes(b"cg", "little")
# The start of an id: its two letters and eight digits, in a width that numpy copies fast.
_ID = np.dtype({"names": ["letters", "digits"], "formats": ["<u2", "<u8"], "itemsize": 16})
_OTHER_PROBES = np.frombuffer(
    b"ch.\0ctl\0nv-\0" + b"".join(b"rs%d\0" % n for n in range(10)), "<u4"
)
_MAX_PADDING = 4


class Skimmer:
    def __init__(self, probes: ProbeSet | None) -> None:
        self._probes = probes
        self.dropped_cpgs = 0
        self.dropped_others = 0

    def kept(
        self, block: bytes, starts: NDArray[np.intp], may_drop: NDArray[np.bool_] | bool = True
    ) -> NDArray[np.intp]:
        """Of the cells of ids that begin at `starts`, the numbers of those to parse."""
        if self._probes is None or len(block) < SMALL_BYTES:
            return np.arange(len(starts))
        windows = np.ndarray(len(block) - _ID.itemsize + 1, "V16", block, strides=(1,))
        last = len(windows) - 1
        ids = windows[np.minimum(starts, last)]
        for _ in range(_MAX_PADDING):
            first = ids.view(np.uint8)[:: _ID.itemsize].copy()
            is_padding = (first == _QUOTE) | (first == _SPACE)
            if not is_padding.any():
                break
            starts = starts + is_padding
            ids = windows[np.minimum(starts, last)]
        may_drop = may_drop & (starts <= last)
        drop = (ids.view(_ID)["letters"] | _LOWER_CASE == _CG) & may_drop
        drop[self._probes.find(ids.view(_ID)["digits"])] = False
        rest = np.flatnonzero(~drop)
        self.dropped_cpgs += len(starts) - len(rest)

        three_letters = ids.view("<u4")[4 * rest] & 0xFFFFFF
        is_other = (three_letters[:, None] == _OTHER_PROBES).any(axis=1) & may_drop[rest]
        self.dropped_others += int(np.count_nonzero(is_other))
        return rest[~is_other]


class RowSkimmer(Skimmer):
    def __init__(
        self, probes: ProbeSet | None, *, delimiter: str, id_column: int, n_delimiters: int
    ) -> None:
        super().__init__(probes)
        self._delimiter = ord(delimiter)
        self._id_column = id_column
        self._n_delimiters = n_delimiters

    def __call__(self, block: bytes) -> tuple[int, Iterable[tuple[int, bytes]]]:
        """For a block of whole lines: how many it has, and those to parse with their index."""
        if self._probes is None or len(block) < SMALL_BYTES:
            return keep_all(block)
        text = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(text == _NEWLINE)
        starts = np.concatenate(([0], ends[:-1] + 1))
        is_delimiter = text == self._delimiter

        may_drop = ends - starts > CPG_LENGTH
        if np.count_nonzero(is_delimiter) != len(starts) * self._n_delimiters:
            delimiters = delimiters_in(text, self._delimiter, ends)
            may_drop &= np.diff(delimiters.searchsorted(ends), prepend=0) == self._n_delimiters
        id_starts = starts
        if self._id_column:
            delimiters = np.append(np.flatnonzero(is_delimiter), len(text))
            before_id = delimiters.searchsorted(starts) + (self._id_column - 1)
            id_starts = delimiters.take(before_id, mode="clip") + 1
            may_drop &= id_starts < ends

        kept = self.kept(block, id_starts, may_drop)
        spans = zip(kept.data, starts[kept].data, ends[kept].data, strict=True)
        return len(starts), ((index, block[start:end]) for index, start, end in spans)


def keep_all(block: bytes) -> tuple[int, Iterable[tuple[int, bytes]]]:
    lines = block.split(b"\n")[:-1]
    return len(lines), enumerate(lines)


def delimiters_in(
    text: NDArray[np.uint8], delimiter: int, ends: NDArray[np.intp] | None = None
) -> NDArray[np.intp]:
    """Where cells end: not within quotes, and once for a run of spaces. `ends` are of lines."""
    is_delimiter = text == delimiter
    if delimiter == _SPACE:
        is_delimiter[1:] &= ~is_delimiter[:-1] & (text[:-1] != _NEWLINE)
        is_delimiter[:1] = False
    delimiters = np.flatnonzero(is_delimiter)
    quotes = np.flatnonzero(text == _QUOTE)
    if not len(quotes) or (ends is not None and (quotes.searchsorted(ends) & 1).any()):
        return delimiters
    return delimiters[quotes.searchsorted(delimiters) & 1 == 0]
