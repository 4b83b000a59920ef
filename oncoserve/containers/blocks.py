"""The bytes of a file, plain or gzipped, a block at a time."""

from collections.abc import Iterator
from functools import partial
from typing import IO

from isal import igzip, isal_zlib

from oncoserve.errors import InputError
from oncoserve.limits import MIB, Budget

# Small enough that each pass over a block finds it in the CPU's cache.
BLOCK_BYTES = MIB
GZIP = b"\x1f\x8b"

# Once glibc has freed this much at once, it reuses the memory of blocks and does not unmap each.
bytes(8 * BLOCK_BYTES)


def first_bytes(stream: IO[bytes], size: int = 8) -> bytes:
    stream.seek(0)
    first = stream.read(size)
    stream.seek(0)
    return first


def unpacked_blocks(stream: IO[bytes], budget: Budget, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """A gzip of several members, as `cat` and bgzip write, is one file."""
    is_gzip = first_bytes(stream).startswith(GZIP)
    reader = igzip.open(stream) if is_gzip else stream  # type: ignore[no-untyped-call]
    try:
        for block in iter(partial(reader.read, size), b""):
            budget.unpack(len(block))
            yield block
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError("The gzip data is cut off or damaged. Send the whole file.") from error
