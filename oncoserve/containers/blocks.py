"""The bytes of a file, plain or gzipped, a block at a time."""

from collections.abc import Iterator
from functools import partial
from typing import IO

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
    is_gzip = first_bytes(stream).startswith(GZIP)
    for block in _gunzipped(stream, size) if is_gzip else iter(partial(stream.read, size), b""):
        budget.unpack(len(block))
        yield block


def _gunzipped(stream: IO[bytes], size: int) -> Iterator[bytes]:
    """A gzip of several members, as `cat` and bgzip write, is one file."""
    from isal import igzip, isal_zlib

    try:
        yield from iter(partial(igzip.open(stream).read, size), b"")  # type: ignore[no-untyped-call]
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError("The gzip data is cut off or damaged. Send the whole file.") from error
