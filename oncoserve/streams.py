"""From an input's bytes to its text, a block at a time."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO

import webencodings
from blake3 import blake3
from isal import igzip, isal_zlib

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import MIB, Limits

# Small enough that each pass over a block finds it in the CPU's cache.
BLOCK_BYTES = MIB // 2

_SAVE_AS_TEXT = "Send it as text (tab-separated or CSV), plain or gzipped."
_OTHER_FORMATS = {
    b"IDAT": "a raw IDAT file. Get betas from it with sesame, minfi or methylprep, and send those.",
    b"PK\x03\x04": f"a zip archive or an Excel workbook. {_SAVE_AS_TEXT}",
    b"\xd0\xcf\x11\xe0": f"an Excel workbook. {_SAVE_AS_TEXT}",
    b"PAR1\x15": f"a Parquet file. {_SAVE_AS_TEXT}",
    b"%PDF": f"a PDF. {_SAVE_AS_TEXT}",
}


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
        name = re.sub(r"(?i)(\.[a-z]{2,7})?(\.gz)?$", "", self.name or "", count=1)
        return name or None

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


def text_blocks(stream: IO[bytes], limits: Limits) -> Iterator[str]:
    """Unpacked and decoded, with every line ending as `\\n`. Bad bytes become U+FFFD."""
    blocks = _unpacked(stream, limits)
    first = next(blocks, b"")
    for magic, what in _OTHER_FORMATS.items():
        if first.startswith(magic):
            raise InputError(f"This is {what}")
    texts, _ = webencodings.iter_decode(chain([first], blocks), "utf-8")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for text in texts:
        if "\0" in text:
            raise InputError("This is not text in UTF-8, or in UTF-16 with a byte-order mark.")
        yield newlines.decode(text)
    yield newlines.decode("", final=True)


def _unpacked(stream: IO[bytes], limits: Limits) -> Iterator[bytes]:
    stream.seek(0)
    is_gzip = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    reader = igzip.open(stream) if is_gzip else stream
    size = 0
    try:
        for block in iter(partial(reader.read, BLOCK_BYTES), b""):
            size += len(block)
            if size > limits.unpacked_bytes:
                raise LimitError(f"The input unpacks to over {limits.unpacked_bytes // MIB} MiB.")
            yield block
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:
        raise InputError("The gzip data is cut off or damaged. Send the whole file.") from error
