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
_OTHERS = np.sort(
    np.frombuffer(b"ch.\0ctl\0nv-\0" + b"".join(b"rs%d\0" % n for n in range(10)), "<u4")
)
_MAX_PADDING = 5
_REACH = 18  # Bytes that are read from the start of an id.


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
        is_quoted = len(starts) and block.startswith(b'"', starts[0])
        n_cells, starts = len(starts), starts + 1 if is_quoted else starts
        # An id that is not quoted or padded as most are will be kept.
        for attempts_left in reversed(range(_MAX_PADDING)):
            n_whole = starts.searchsorted(len(block) - _REACH)
            words = _eight_bytes(block, starts[:n_whole])
            words |= _LOWER_CASE
            is_no_cpg = words.astype(np.uint16) != _CG
            n_no_cpgs = np.count_nonzero(is_no_cpg)
            if not attempts_left or n_no_cpgs <= n_whole // 100:
                break
            first = words.astype(np.uint8)
            is_padding = (first == _QUOTE) | (first == _SPACE)
            if not is_padding.any():
                break
            starts = starts[:n_whole] + is_padding

        rest = self._probes.may_hold(words).nonzero()[0]
        rest = rest[self._probes.holds(_eight_bytes(block, starts[rest] + 2))]
        n_others = 0
        if n_no_cpgs or is_odd is not None:
            others = is_no_cpg.nonzero()[0]
            letters = words[others].astype(np.uint32) & 0xFFFFFF
            others = others[_OTHERS.take(_OTHERS.searchsorted(letters), mode="clip") == letters]
            is_kept = is_no_cpg
            is_kept[others], is_kept[rest] = False, True
            if is_odd is not None:
                is_kept |= is_odd[:n_whole]
            rest, n_others = is_kept.nonzero()[0], int(np.count_nonzero(~is_kept[others]))
        self.dropped_others += n_others
        self.dropped_cpgs += int(n_whole) - len(rest) - n_others
        return rest if n_whole == n_cells else np.concatenate((rest, np.arange(n_whole, n_cells)))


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
        # Where each line starts, and where one more would.
        is_marked = np.empty(len(text) + 1, np.bool_)
        is_marked[0] = True
        np.equal(text, _NEWLINE, out=is_marked[1:])
        bounds = positions(is_marked)
        starts, n_lines = bounds[:-1], len(bounds) - 1
        n_delimiters = np.count_nonzero(np.equal(text, self._delimiter, out=is_marked[1:]))

        id_starts, is_odd = starts, None
        is_regular = n_delimiters == n_lines * self._n_delimiters
        if self._id_column or not is_regular or len(block) < n_lines * CPG_LENGTH:
            ends = bounds[1:] - 1
            delimiters = delimiters_in(text, self._delimiter, ends)
            n_before = delimiters.searchsorted(bounds)
            is_odd = (np.diff(n_before) != self._n_delimiters) | (ends - starts < CPG_LENGTH)
            if self._id_column:
                before_id = n_before[:-1] + (self._id_column - 1)
                id_starts = np.append(delimiters, len(text)).take(before_id, mode="clip") + 1
                is_odd |= id_starts > ends

        kept = self.kept(block, id_starts, is_odd)
        if len(kept) == n_lines:
            return n_lines, range(n_lines), block
        spans = map(slice, bounds[kept].data, bounds[1:][kept].data)
        return n_lines, kept.tolist(), b"".join(map(block.__getitem__, spans))


def _eight_bytes(block: bytes, starts: NDArray[np.intp]) -> NDArray[np.uint64]:
    """From each start, as one number. Two aligned reads are quicker than one that is not."""
    aligned = np.frombuffer(block, "<u8", len(block) // 8)
    slots, shifts = starts >> 3, (starts << 3).view(np.uint64)
    shifts &= 56
    words, high = aligned.take(slots), aligned[1:].take(slots)
    words >>= shifts
    high <<= np.subtract(64, shifts, out=shifts)
    words |= high
    return words


def positions(is_marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    """As `flatnonzero`, and quicker where marks lie 8 or more apart."""
    packed = np.packbits(is_marked, bitorder="little")
    found = packed.astype(np.bool_).nonzero()[0]
    bits = packed.take(found)
    below = bits - 1
    if np.count_nonzero(bits & below):
        return is_marked.nonzero()[0]
    found <<= 3
    found += np.bitwise_count(below)
    return found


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
