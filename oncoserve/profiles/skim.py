"""The fast path: drops the probes that nobody asked for, without parsing them.

It only drops. Everything that is wanted, ragged or in any way unusual goes on to the one
parser, so no value that is used escapes a check.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oncoserve.profiles.probes import CPG_LENGTH, ProbeSet

# Under this size, numpy's cost per call is more than the skim saves.
_SMALL_BYTES = 8192

_NEWLINE, _QUOTE, _SPACE = b'\n" '
_LOWER_CASE = 0x2020
_CG = int.from_bytes(b"cg", "little")
_OTHER_PROBES = np.sort(
    np.frombuffer(b"ch.\0ctl\0nv-\0" + b"".join(b"rs%d\0" % n for n in range(10)), "<u4")
)
_MAX_PADDING = 5


class Skimmer:
    def __init__(self, probes: ProbeSet | None) -> None:
        self._probes = probes
        self.dropped_cpgs = 0
        self.dropped_others = 0

    def kept(
        self, block: bytes, starts: NDArray[np.intp], is_odd: NDArray[np.bool_] | None = None
    ) -> NDArray[np.intp]:
        """Of the cells of ids that begin at `starts`, the numbers of those to parse."""
        if self._probes is None or len(block) < _SMALL_BYTES:
            return np.arange(len(starts))
        # Any 8 bytes of the block, as one number. Most of the work is on an id's first 8.
        windows = np.ndarray(len(block) - 7, "V8", block, strides=(1,))
        n_whole = starts.searchsorted(len(block) - CPG_LENGTH - _MAX_PADDING)
        n_cells, starts = len(starts), starts[:n_whole]
        if n_whole and block[starts[0]] == _QUOTE:
            starts = starts + 1  # Any id that is not quoted as the first is will be kept.
        for attempts_left in reversed(range(_MAX_PADDING)):
            words = windows[starts].view("<u8")
            words |= _LOWER_CASE
            needs_look = words.astype(np.uint16) != _CG
            if not attempts_left or np.count_nonzero(needs_look) < n_whole // 100:
                break
            first = words.astype(np.uint8)
            is_padding = (first == _QUOTE) | (first == _SPACE)
            if not is_padding.any():
                break
            starts = starts + is_padding
        needs_look |= self._probes.may_hold(words)
        if is_odd is not None:
            needs_look |= is_odd[:n_whole]
        rest = np.flatnonzero(needs_look)

        letters = words[rest].astype(np.uint32) & 0xFFFFFF
        is_cpg = letters.astype(np.uint16) == _CG
        is_other = _OTHER_PROBES.take(_OTHER_PROBES.searchsorted(letters), mode="clip") == letters
        drop = is_other | (is_cpg & ~self._probes.holds(windows[starts[rest] + 2].view("<u8")))
        if is_odd is not None:
            drop &= ~is_odd[rest]
        n_others = int(np.count_nonzero(drop & is_other))
        rest = rest[~drop]
        self.dropped_others += n_others
        self.dropped_cpgs += len(starts) - len(rest) - n_others
        return np.concatenate((rest, np.arange(n_whole, n_cells)))


class RowSkimmer(Skimmer):
    def __init__(
        self, probes: ProbeSet | None, *, delimiter: str, id_column: int, n_delimiters: int
    ) -> None:
        super().__init__(probes)
        self._delimiter = ord(delimiter)
        self._id_column = id_column
        self._n_delimiters = n_delimiters

    def __call__(self, block: bytes) -> tuple[int, Sequence[int], bytes]:
        """A `Select`."""
        if self._probes is None or len(block) < _SMALL_BYTES:
            n_lines = block.count(b"\n")
            return n_lines, range(n_lines), block
        text = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(text == _NEWLINE)
        starts = np.empty_like(ends)
        starts[0] = 0
        np.add(ends[:-1], 1, out=starts[1:])
        is_delimiter = text == self._delimiter

        is_odd = None
        is_dense = len(block) < len(starts) * CPG_LENGTH
        if is_dense or np.count_nonzero(is_delimiter) != len(starts) * self._n_delimiters:
            delimiters = delimiters_in(text, self._delimiter, ends)
            is_odd = np.diff(delimiters.searchsorted(ends), prepend=0) != self._n_delimiters
            is_odd |= ends - starts < CPG_LENGTH
        id_starts = starts
        if self._id_column:
            delimiters = np.append(delimiters_in(text, self._delimiter, ends), len(text))
            before_id = delimiters.searchsorted(starts) + (self._id_column - 1)
            id_starts = delimiters.take(before_id, mode="clip") + 1
            is_odd = id_starts > ends if is_odd is None else is_odd | (id_starts > ends)

        kept = self.kept(block, id_starts, is_odd)
        if len(kept) == len(starts):
            return len(starts), range(len(starts)), block
        spans = map(slice, starts[kept].data, (ends[kept] + 1).data)
        return len(starts), kept.tolist(), b"".join(map(block.__getitem__, spans))


def count_delimiters(line: str, delimiter: str) -> int:
    if delimiter != " " and '"' not in line:
        return line.count(delimiter)
    return len(delimiters_in(np.frombuffer(line.encode(), np.uint8), ord(delimiter)))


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
    return delimiters.compress(quotes.searchsorted(delimiters) & 1 == 0)
