"""From an input's bytes to its text, a block at a time."""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO

import webencodings
from blake3 import blake3

from oncoserve.containers.blocks import BLOCK_BYTES, GZIP, first_bytes, unpacked_blocks
from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import Budget, Limits

_ZIP, _OLD_WORKBOOK, _PARQUET = (b"PK\x03\x04", b"PK\x05\x06"), b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_NEEDS_SEEKS = (*_ZIP, _OLD_WORKBOOK, _PARQUET)
_MOST_LAYERS = 3
_SAVE_AS_TEXT = "Send a table as text, a workbook or Parquet; several go in a zip."
_OTHER_FORMATS = {
    rb"IDAT.\0": "a raw IDAT file. Get betas with sesame, minfi or methylprep, and send them.",
    rb"%PDF": f"a PDF. {_SAVE_AS_TEXT}",
    rb"[\x00-\xff]{257}ustar(\0|  \0)": f"a tar archive. {_SAVE_AS_TEXT}",
    rb"BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd": "packed with neither gzip nor zip.",
    rb"X\n\0\0\0|RDX[23]\n": "an R object. Save it with write.csv, and send that.",
    rb"ABIF\0": "a Sanger trace. Send its base calls as FASTA.",
}
_ANY_OTHER_FORMAT = re.compile(b"|".join(_OTHER_FORMATS))


class NotTextError(InputError):
    """A workbook or Parquet file, where only text will do."""


@dataclass(frozen=True)
class Source:
    """One input, as it was sent. The stream is seekable."""

    stream: IO[bytes]
    name: str | None = None

    @cached_property
    def digest(self) -> str:
        hasher = blake3()
        self.stream.seek(0)
        while block := self.stream.read(BLOCK_BYTES):
            hasher.update(block)
        return f"blake3:{hasher.hexdigest()}"

    @property
    def stem(self) -> str | None:
        """The file's name, less its extensions: the id of a sample that has no other."""
        if self.name is None:
            return None
        return re.sub(r"(?i)(\.[a-z]{2,7})?(\.gz|\.zip)?$", "", self.name, count=1) or None

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self.name:
                error.args = (f"{quoted(self.name)}: {error}",)
            raise


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    with path.open("rb") as file:
        yield Source(file if file.seekable() else io.BytesIO(file.read()), path.name)


def text_files(
    source: Source, budget: Budget, *, marker: str | None, probes: Collection[str] | None = None
) -> Iterator[Source]:
    """The files in an input, each as text or gzipped text, and open until the next is asked for.

    Of a workbook, this is the worksheet in which the pattern `marker` is found; None takes
    no workbook or Parquet file. With `probes`, other probes may come without their values.
    """

    def opened(file: Source, layer: int) -> Iterator[Source]:
        first = first_bytes(file.stream)
        is_wrapped = layer > 0 and first.startswith(_NEEDS_SEEKS) and not _is_on_disk(file)
        if first.startswith(GZIP):
            inner = next(unpacked_blocks(file.stream, budget, size=8), b"")
            is_wrapped = inner.startswith((GZIP, *_NEEDS_SEEKS))
        if not (is_wrapped or first.startswith(_NEEDS_SEEKS)):
            budget.open_file()
            yield file
            return
        # Most inputs are text, and a command on one starts sooner without these.
        from oncoserve.containers.archive import Archive
        from oncoserve.containers.convert import Kind, as_text, on_disk

        if layer > _MOST_LAYERS:
            raise LimitError("The input is packed too many times over.")
        if is_wrapped:
            with on_disk(file.stream, budget) as copy:
                yield from opened(replace(file, stream=copy), layer + 1)
        elif first.startswith(_ZIP) and not (archive := Archive(file.stream, budget)).is_workbook:
            for name, stream in archive.files():
                with (member := Source(stream, name)).named_in_errors():
                    yield from opened(member, layer + 1)
        else:
            budget.open_file()
            kind: Kind = "Parquet file" if first.startswith(_PARQUET) else "workbook"
            if marker is None:
                raise NotTextError(f"This is a {kind}. Send text.")
            with as_text(file.stream, kind, budget, marker=marker, probes=probes) as text:
                yield replace(file, stream=text)

    budget.receive(source.stream.seek(0, io.SEEK_END))
    with source.named_in_errors():
        yield from opened(source, 0)


def _is_on_disk(file: Source) -> bool:
    return isinstance(file.stream, io.BufferedRandom)


def text_blocks(stream: IO[bytes], limits: Limits, *, marker: str | None = "") -> Iterator[str]:
    """The text of an input that holds one file."""
    budget = Budget(limits)
    for n_before, file in enumerate(text_files(Source(stream), budget, marker=marker)):
        if n_before:
            raise InputError("The zip archive holds several files, where one is needed.")
        yield from decoded(file.stream, budget)


def decoded(stream: IO[bytes], budget: Budget) -> Iterator[str]:
    """One of `text_files`, with every line ending as `\\n`."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    yield from map(newlines.decode, decoded_as_it_is(stream, budget))
    yield newlines.decode("", final=True)


def decoded_as_it_is(stream: IO[bytes], budget: Budget) -> Iterator[str]:
    """Bad bytes become U+FFFD."""
    blocks = unpacked_blocks(stream, budget)
    first = next(blocks, b"")
    if _ANY_OTHER_FORMAT.match(first):
        what = next(what for magic, what in _OTHER_FORMATS.items() if re.match(magic, first))
        raise InputError(f"This is {what}")
    texts, _ = webencodings.iter_decode(chain([first], blocks), "utf-8")
    for text in texts:
        if "\0" in text:
            raise InputError("This is not text in UTF-8, or in UTF-16 with a byte-order mark.")
        yield text
