"""Numbered lines and their cells."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from oncoserve.errors import InputError, LimitError
from oncoserve.limits import MIB, Limits

Select = Callable[[bytes], tuple[int, list[tuple[int, bytes]]]]


class Line(NamedTuple):
    number: int
    text: str

    @property
    def is_blank(self) -> bool:
        return not self.text.strip(' \t,;|"\xa0')

    def cells(self, delimiter: str) -> list[str]:
        """The cells may still be padded. A space delimiter stands for any run of spaces."""
        if '"' not in self.text:
            return self.text.split(None if delimiter == " " else delimiter)
        text = self.text.strip() if delimiter == " " else self.text
        try:
            return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError("A quote is never closed.", line=self.number) from error


class Lines:
    """Gives the head of a text line by line, and then the rest block by block."""

    def __init__(self, texts: Iterator[str], limits: Limits) -> None:
        self._limits = limits
        self._blocks = self._whole_lines(texts)
        self._block = io.BytesIO()
        self._n_read = 0

    def __iter__(self) -> Iterator[Line]:
        return self

    def __next__(self) -> Line:
        while not (line := self._block.readline()):
            self._block = io.BytesIO(next(self._blocks))
        self._n_read += 1
        return Line(self._n_read, line[:-1].decode())

    def rest(self, select: Select) -> Iterator[list[Line]]:
        for block in chain([self._block.read()], self._blocks):
            n_lines, kept = select(block)
            first = self._n_read + 1
            self._n_read += n_lines
            if self._n_read > self._limits.lines:
                raise LimitError(f"The input has over {self._limits.lines:,} lines.")
            yield [Line(first + index, line.decode()) for index, line in kept]

    def _whole_lines(self, texts: Iterator[str]) -> Iterator[bytes]:
        pieces: list[bytes | memoryview] = []
        try:
            for text in texts:
                block = text.encode()
                end = block.rfind(b"\n") + 1
                if end:
                    yield b"".join([*pieces, memoryview(block)[:end]])
                    pieces = []
                pieces.append(block[end:])
                if sum(map(len, pieces)) > self._limits.line_bytes:
                    raise LimitError(f"A line is over {self._limits.line_bytes // MIB} MiB long.")
        except InputError as error:
            raise type(error)(str(error), line=self._n_read + 1) from error
        if any(pieces):
            yield b"".join([*pieces, b"\n"])
