"""The fast path: drops rows that nobody asked for, without parsing them.

It only drops. Every row that is wanted, ragged or in any way unusual goes on to the one
parser, so no value that is used escapes a check.
"""

import numpy as np
from numpy.typing import NDArray

from oncoserve.profiles.probes import ProbeSet

_NEWLINE = ord("\n")
_LOWER_CASE = 0x2020
_CG, _CH, _RS = np.frombuffer(b"cgchrs", "<u2").tolist()
# The start of an id cell: its two letters and eight digits, in a width that numpy copies fast.
_ID = np.dtype({"names": ["letters", "digits"], "formats": ["<u2", "<u8"], "itemsize": 16})
_MAX_PADDING = 4


class Skimmer:
    def __init__(self, probes: ProbeSet, *, delimiter: str, id_column: int, n_delimiters: int):
        self._probes = probes
        self._delimiter = ord(delimiter)
        self._id_column = id_column
        self._n_delimiters = n_delimiters
        self.dropped_cpgs = 0
        self.dropped_others = 0

    def __call__(self, block: bytes) -> tuple[int, list[tuple[int, bytes]]]:
        """For a block of whole lines: how many it has, and those to parse with their index."""
        if len(block) < _ID.itemsize:
            return keep_all(block)
        text = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(text == _NEWLINE)
        starts = np.concatenate(([0], ends[:-1] + 1))
        is_delimiter = text == self._delimiter

        id_starts = self._id_starts(text, starts, is_delimiter)
        windows = np.ndarray(len(block) - _ID.itemsize + 1, "V16", block, strides=(1,))
        ids = windows[np.minimum(id_starts, len(windows) - 1)].view(_ID)
        letters = ids["letters"] | _LOWER_CASE
        is_cpg = letters == _CG
        drop = is_cpg | (letters == _CH) | (letters == _RS)
        drop &= id_starts < len(windows)
        drop[self._probes.find(ids["digits"])] = False
        if np.count_nonzero(is_delimiter) != len(starts) * self._n_delimiters:
            per_line = np.diff(np.flatnonzero(is_delimiter).searchsorted(ends), prepend=0)
            drop &= per_line == self._n_delimiters

        n_cpgs = int(np.count_nonzero(drop & is_cpg))
        self.dropped_cpgs += n_cpgs
        self.dropped_others += int(np.count_nonzero(drop)) - n_cpgs
        kept = np.flatnonzero(~drop)
        spans = zip(kept.tolist(), starts[kept].tolist(), ends[kept].tolist(), strict=True)
        return len(starts), [(index, block[start:end]) for index, start, end in spans]

    def _id_starts(
        self, text: NDArray[np.uint8], starts: NDArray[np.intp], is_delimiter: NDArray[np.bool_]
    ) -> NDArray[np.intp]:
        if self._id_column:
            delimiters = np.append(np.flatnonzero(is_delimiter), len(text))
            before_id = delimiters.searchsorted(starts) + (self._id_column - 1)
            starts = delimiters.take(before_id, mode="clip") + 1
        for _ in range(_MAX_PADDING):
            first = text.take(starts, mode="clip")
            is_padding = (first == ord('"')) | (first == ord(" "))
            if not is_padding.any():
                break
            starts = starts + is_padding
        return starts


def keep_all(block: bytes) -> tuple[int, list[tuple[int, bytes]]]:
    lines = block.split(b"\n")[:-1]
    return len(lines), list(enumerate(lines))
