"""Numbered lines and their cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, starmap
from typing import NamedTuple

import numpy as np

from oncoserve.errors import InputError, LimitError
from oncoserve.limits import MIB, Budget

Select = Callable[[bytes], tuple[int, Sequence[int], bytes]]
"""For a block of lines: how many it has, the indexes of those to parse, and their text."""

_BLANK = ' \t,;|"\xa0'


class Line(NamedTuple):
    number: int
    text: str

    @property
    def is_blank(self) -> bool:
        return not self.bare

    @property
    def bare(self) -> str:
        """Without the quotes and empty cells that a spreadsheet puts round a line's only cell."""
        return self.text.strip(_BLANK)

    def cells(self, delimiter: str) -> list[str]:
        return cells_of(self.text, delimiter, self.number)


def cells_of(text: str, delimiter: str, line: int) -> list[str]:
    """The cells may still be padded. A space delimiter stands for any run of spaces."""
    if '"' not in text:
        return text.split(None if delimiter == " " else delimiter)
    text = text.strip() if delimiter == " " else text
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError("A quote is never closed.", line=line) from error


class RawLine(NamedTuple):
    """A line that may be too long to decode and split whole."""

    number: int
    content: bytes  # With its newline.

    def decoded(self, most_bytes: int | None = None) -> Line:
        text = self.content[:most_bytes].decode(errors="replace")
        return Line(self.number, text.rstrip("\r\n"))


class Run(NamedTuple):
    """Lines, each with its newline."""

    numbers: Sequence[int]
    text: str

    def numbered(self) -> Iterator[tuple[int, str]]:
        """Quicker than `lines`, where there are many."""
        return zip(self.numbers, self.text.split("\n"), strict=False)

    def lines(self) -> Iterator[Line]:
        return starmap(Line, self.numbered())

    def unquoted(self, delimiter: str) -> "Run":
        """Without quotes, if that changes no cell. R quotes every id, and `csv` is slow."""
        if '"' not in self.text or not _needless_quotes(delimiter).fullmatch(self.text):
            return self
        return Run(self.numbers, self.text.replace('"', ""))

    def pieces(self, size: int) -> Iterator["Run"]:
        """Each ends with the line that brings it to `size` characters."""
        start = n_before = 0
        while len(self.text) - start > size:
            end = self.text.index("\n", start + size - 1) + 1
            n_lines = self.text.count("\n", start, end)
            yield Run(self.numbers[n_before : n_before + n_lines], self.text[start:end])
            start, n_before = end, n_before + n_lines
        if start < len(self.text):
            yield Run(self.numbers[n_before:], self.text[start:])

    @staticmethod
    def joined(runs: Sequence["Run"]) -> "Run":
        if len(runs) == 1:
            return runs[0]
        return Run([n for run in runs for n in run.numbers], "".join(run.text for run in runs))


@cache
def _needless_quotes(delimiter: str) -> re.Pattern[str]:
    ends = f"{re.escape(delimiter)}\n"
    return re.compile(rf'(?:[^"]*+(?<![^{ends}])"[^"\s{ends}]++"(?=[{ends}]))*+[^"]*+')


class Lines:
    """Gives the head of a text line by line, and then the rest block by block."""

    def __init__(self, blocks: Iterator[bytes], budget: Budget) -> None:
        self.budget = budget
        self.longest = budget.limits.line_bytes
        self._blocks = self._whole_lines(_without_lone_returns(blocks))
        self._block = io.BytesIO()
        self._n_read = 0

    def __iter__(self) -> Iterator[RawLine]:
        return self

    def __next__(self) -> RawLine:
        while not (line := self._block.readline()):
            self._block = io.BytesIO(next(self._blocks))
        self._count(1)
        self.budget.parse(1)
        return RawLine(self._n_read, line)

    def look_ahead(self, last: RawLine, n_lines: int) -> list[Line]:
        """Puts the last line back, and shows it and up to a MiB of those that follow."""
        block = last.content + self._block.read()
        while len(lines := block.split(b"\n", n_lines)) <= n_lines and len(block) < MIB:
            if not (more := next(self._blocks, b"")):
                break
            block += more
        self._block = io.BytesIO(block)
        self._n_read -= 1
        text = block[: len(block) - len(lines[-1])].decode().replace("\r", "")
        return list(Run(range(last.number, last.number + len(lines) - 1), text).lines())

    def rest(self, select: Select) -> Iterator[Run]:
        for block in chain([self._block.read()], self._blocks):
            n_lines, indexes, text = select(block)
            first = self._n_read + 1
            self._count(n_lines)
            self.budget.parse(len(indexes), len(text))
            text = text.replace(b"\r", b"")
            if len(indexes) == n_lines:
                yield Run(range(first, first + n_lines), text.decode())
            else:
                yield Run([first + index for index in indexes], text.decode())

    def _count(self, n_lines: int) -> None:
        self._n_read += n_lines
        if self._n_read > self.budget.limits.lines:
            raise LimitError(f"The input has over {self.budget.limits.lines:,} lines.")

    def _whole_lines(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        pieces: list[bytes | memoryview] = []
        n_waiting = 0
        try:
            for block in blocks:
                first_end, end = block.find(b"\n") + 1, block.rfind(b"\n") + 1
                if n_waiting + (first_end or len(block)) > self.longest:
                    raise too_long(self.longest)
                if end:
                    # A long line goes alone, so that nothing has to copy it out of its block.
                    cut = first_end if n_waiting > len(block) else end
                    yield _joined(pieces, memoryview(block)[:cut])
                    if cut < end:
                        yield block[cut:end]
                    n_waiting = 0
                pieces.append(block[end:])
                n_waiting += len(block) - end
        except InputError as error:
            raise type(error)(str(error), line=self._n_read + 1) from error
        if n_waiting:
            yield _joined(pieces, b"\n")


def _without_lone_returns(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """CRLF stays for now: changing it in every row takes as long as the rest of the reading."""
    ends_in_return = False
    for block in blocks:
        if ends_in_return:
            block = block.removeprefix(b"\n")
        if ends_in_return := block.endswith(b"\r"):
            block += b"\n"
        if b"\r" in block:
            text = np.frombuffer(block, np.uint8)
            if ((text[:-1] == ord("\r")) & (text[1:] != ord("\n"))).any():
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block


def too_long(most_bytes: int, number: int | None = None) -> LimitError:
    return LimitError(f"The line is over {most_bytes // MIB} MiB long.", line=number)


def _joined(pieces: list[bytes | memoryview], last: bytes | memoryview) -> bytes:
    whole = b"".join([*pieces, last])
    pieces.clear()
    return whole
