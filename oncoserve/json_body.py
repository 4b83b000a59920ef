"""Walks a JSON input a value at a time.

`json.loads` takes 15 times the size of a whole array in memory, and loses how an id was written
and which keys were repeated.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from pydantic_core import from_json

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import JSON_DEPTH, MIB
from schemas.order import ID_FIELDS, MAX_METADATA_BYTES, Order

T = TypeVar("T")
Value = str | float | None
Pairs = tuple[Collection[str], Sequence[Value]]
Select = Callable[[bytes, NDArray[np.intp]], NDArray[np.intp]]

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
# Python writes NaN and Infinity.
_SCALAR = rf"-?[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?|{_STRING}|null|NaN|-?Infinity|true|false"
_PAIR = re.compile(rf"\s*+({_STRING})\s*+:\s*+({_SCALAR})", re.ASCII)
_PAIR_AND_COMMA = rf"\s*+{_STRING}\s*+:\s*+(?:{_SCALAR})\s*+(?:,|(?=}}))"
_ONE_PAIR, _PAIRS = (
    re.compile(_PAIR_AND_COMMA.encode()),
    re.compile(f"(?:{_PAIR_AND_COMMA})*".encode()),
)
_KEY = re.compile(rf"({_STRING})\s*+:".encode())
_VALUE = re.compile(_SCALAR.encode())
_BRACKET = re.compile(rf"{_STRING}|([\[{{])|([\]}}])".encode())
_SPACE = re.compile(rb"\s*")
# Not `[Header]`, which opens Illumina's files.
_OPENING = re.compile(rb"\s*(\{|\[\s*[\[\]{])")

_PIECE_BYTES = MIB // 2
_LEAST_BYTES_TO_SKIM = 32 * 1024
_ALL_METADATA_BYTES = 2 * MIB  # Every model's answer repeats a sample's.


class Sample(NamedTuple, Generic[T]):
    sample_id: str | None
    order: Order | None
    content: T


def is_json(first_block: bytes) -> bool:
    return _OPENING.match(first_block) is not None


def _text_of(token: str) -> str:
    """A string's content, a number as it was written, and nothing for null."""
    if token[0] != '"':
        return "" if token == "null" else token
    if "\\" not in token:
        return token[1:-1]
    try:
        text: str = json.loads(token, strict=False)
    except ValueError as error:
        raise InputError(f"The JSON string {quoted(token)} has a bad escape.") from error
    # Lone surrogates are valid JSON but not valid text.
    return text.encode(errors="surrogatepass").decode(errors="replace")


class JsonBody:
    """`shape` tells the user what a sample looks like."""

    def __init__(self, blocks: Iterable[bytes], *, most_bytes: int, shape: str) -> None:
        self._data = bytearray()
        for block in blocks:
            self._data += block
            if len(self._data) > most_bytes:
                raise LimitError(f"The JSON is over {most_bytes // MIB} MiB. Send a file.")
        self._at = self._pairs_at = self._n_metadata_bytes = 0
        self._shape = shape

    def samples(self, field: str, read: Callable[[], T]) -> Iterator[Sample[T]]:
        """One object, or a list of them. `read` takes the value of `field`."""
        if self._take(b"["):
            yield self._sample(field, read)
            while self._take(b","):
                yield self._sample(field, read)
            self._expect(b"]")
        else:
            yield self._sample(field, read)
        if self._next_byte():
            raise self._invalid("nothing more; put several samples in a list")

    def text(self, field: str) -> str | None:
        self._next_byte()
        found = _VALUE.match(self._data, self._at)
        if found is None and self._next_byte() not in (b"[", b"{"):
            raise self._invalid("a value")
        if found is None or found[0] in (b"true", b"false"):
            raise InputError(f"The JSON's {field} must be text. {self._shape}")
        if field in ID_FIELDS and found.end() - self._at > _PIECE_BYTES:
            raise LimitError(f"The JSON's {field} is too long.")
        self._at = found.end()
        return None if found[0] == b"null" else _text_of(found[0].decode())

    def pairs(self, field: str, select: Select) -> Iterator[Pairs]:
        """The names and the values of an object that holds no other.

        Where many pairs are regular, `select` gets their text and where each name starts. Only
        those whose numbers it returns are read.
        """
        if not self._take(b"{"):
            raise InputError(f"The JSON's {field} must be an object. {self._shape}")
        self._pairs_at = self._at
        if few := self._few_numbers():
            yield few
        while not self._take(b"}"):
            start = self._at
            piece, names = self._regular_pairs()
            if names is None:
                text = self._match(_PAIRS, start, field)
            else:
                kept = names[select(piece, names + 1)].tolist()
                text = b"".join(self._match(_ONE_PAIR, start + at, field) for at in kept)
                self._at = start + len(piece)
            tokens = _PAIR.findall(text.decode())
            yield [_text_of(name) for name, _ in tokens], [_text_of(value) for _, value in tokens]

    def _few_numbers(self) -> Pairs | None:
        """A small object of numbers, with no name twice, takes one call."""
        end = self._data.find(b"}", self._at, self._at + _LEAST_BYTES_TO_SKIM)
        piece = self._data[self._at - 1 : end + 1]
        # Without these letters, it has no `true` or `false`.
        if any(map(piece.__contains__, b"\\[tf")):
            return None
        try:
            numbers = from_json(piece)
        except ValueError:
            return None
        if piece.count(b'"') != 2 * len(numbers):
            return None
        self._at = end
        return numbers, list(numbers.values())

    def first_names(self) -> list[str]:
        """Of the last object of `pairs`."""
        text = self._data[self._pairs_at : self._pairs_at + 200].decode(errors="ignore")
        return [name[1:-1] for name, _ in _PAIR.findall(text.partition("}")[0])]

    def _regular_pairs(self) -> tuple[bytes, NDArray[np.intp] | None]:
        data, start = self._data, self._at
        end = data.find(b"}", start, start + _PIECE_BYTES)
        end = data.rfind(b",", start, start + _PIECE_BYTES if end < 0 else end) + 1
        if end - start < _LEAST_BYTES_TO_SKIM:
            return b"", None
        piece = bytes(memoryview(data)[start:end])
        text = np.frombuffer(piece, np.uint8)
        quotes = np.flatnonzero(text == ord('"'))
        names = quotes[::2].copy()
        is_regular = (
            not any(byte in piece for byte in b"\\[{")
            and len(quotes) == 2 * np.count_nonzero(text == ord(","))
            and len(quotes) == 2 * np.count_nonzero(text == ord(":"))
            and bool((text.take(quotes[1::2] + 1, mode="clip") == ord(":")).all())
        )
        return piece, names if is_regular else None

    def _match(self, pairs: re.Pattern[bytes], start: int, field: str) -> bytes:
        self._at = start
        found = pairs.match(self._data, start, start + 2 * _LEAST_BYTES_TO_SKIM)
        if found is None or found.end() == start:
            key = self._key()
            if self._next_byte() in (b"[", b"{"):
                raise InputError(f"{quoted(key)} is not a number. {self._shape}")
            self.text(field)
            self._next_byte()
            raise self._invalid("',' or '}'")
        self._at = found.end()
        return found[0]

    def _sample(self, field: str, read: Callable[[], T]) -> Sample[T]:
        if not self._take(b"{") or self._next_byte() == b"}":
            raise InputError(self._shape)
        content: list[T] = []
        texts: dict[str, str | None] = {}
        order: dict[str, object] = {}
        seen = set()
        while True:
            name = self._key()
            # A misspelt `sample_id` would otherwise be lost.
            if name in seen or name not in (field, "metadata", *ID_FIELDS):
                raise InputError(
                    f"The JSON has an unknown or repeated field {quoted(name)}. {self._shape}"
                )
            seen.add(name)
            if name == field:
                content.append(read())
            elif name == "metadata":
                order[name] = self._metadata()
            else:
                texts[name] = self.text(name)
            if not self._take(b","):
                break
        self._expect(b"}")
        if not content:
            raise InputError(f"The JSON has no {field}. {self._shape}")
        return Sample(texts.pop("sample_id", None), _order(order | texts), content[0])

    def _metadata(self) -> object:
        if self._next_byte() != b"{":
            return self.text("metadata")
        depth, most = 0, 8 * MAX_METADATA_BYTES  # With room for indents and escapes.
        for found in _BRACKET.finditer(self._data, self._at, self._at + most):
            depth += (found.lastindex == 1) - (found.lastindex == 2)
            if depth > JSON_DEPTH:
                raise LimitError(f"The JSON's metadata is nested over {JSON_DEPTH} deep.")
            if not depth:
                break
        else:
            raise InputError(f"The JSON's metadata is over {MAX_METADATA_BYTES} bytes, or open.")
        self._n_metadata_bytes += found.end() - self._at
        if self._n_metadata_bytes > _ALL_METADATA_BYTES:
            raise LimitError(f"The JSON has over {_ALL_METADATA_BYTES // MIB} MiB of metadata.")
        try:
            metadata = json.loads(self._data[self._at : found.end()])
        except ValueError as error:
            raise self._invalid("metadata that is valid JSON") from error
        self._at = found.end()
        return metadata

    def _key(self) -> str:
        self._next_byte()
        found = _KEY.match(self._data, self._at, self._at + _PIECE_BYTES)
        if found is None:
            raise self._invalid("a name in double quotes, and ':'")
        self._at = found.end()
        return _text_of(found[1].decode())

    def _next_byte(self) -> bytes:
        byte = bytes(self._data[self._at : self._at + 1])
        if byte.isspace() and (space := _SPACE.match(self._data, self._at)):
            self._at = space.end()
            return self._next_byte()
        return byte

    def _take(self, byte: bytes) -> bool:
        is_next = self._next_byte() == byte
        self._at += is_next
        return is_next

    def _expect(self, byte: bytes) -> None:
        if not self._take(byte):
            raise self._invalid(f"',' or {byte.decode()!r}")

    def _invalid(self, expected: str) -> InputError:
        column = self._at - self._data.rfind(b"\n", 0, self._at)
        line = self._data.count(b"\n", 0, self._at) + 1
        cause = f"The JSON is not valid at column {column}: expected {expected}."
        return InputError(cause if self._next_byte() else "The JSON is cut off.", line=line)


def _order(fields: dict[str, object]) -> Order | None:
    if not fields:
        return None
    for name in ID_FIELDS:
        if "\N{REPLACEMENT CHARACTER}" in str(fields.get(name)):
            raise InputError(f"The JSON's {name} is not UTF-8.")
    try:
        return Order.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"The JSON's {first['loc'][0]} is not valid: {first['msg']}.") from error
