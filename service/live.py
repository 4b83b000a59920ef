"""A body that is read while it arrives, so that it is never stored whole."""

import asyncio
import io
from queue import SimpleQueue
from typing import Any

from blake3 import blake3

from oncoserve.streams import Source

_CHUNKS_AHEAD = 32


class LiveStream(io.BufferedIOBase):
    """The event loop feeds it and one thread reads it. Only its first bytes can be read twice."""

    def __init__(self, size: int, first: bytes) -> None:
        self.hasher = blake3(first)
        self._has_reader = True
        self._size = size
        self._first = self._rest = first
        self._n_taken = len(first)
        self._chunks: SimpleQueue[bytes] = SimpleQueue()

    async def feed(self, chunk: bytes) -> None:
        while self._has_reader and self._chunks.qsize() >= _CHUNKS_AHEAD:
            await asyncio.sleep(0.001)
        if self._has_reader:
            self._chunks.put(chunk)

    def reader_ended(self, reading: asyncio.Future[Any]) -> None:
        """The rest is dropped. If the upload then fails, nobody asks for the reader's error."""
        self._has_reader = False
        if not reading.cancelled():
            reading.exception()

    def close(self) -> None:
        self._chunks.put(b"")

    def read(self, size: int | None = -1) -> bytes:
        """As a file does, or up to a chunk more: cutting a large read to size would copy it."""
        assert size is not None and size > 0
        if size <= len(self._rest):
            taken, self._rest = self._rest[:size], self._rest[size:]
            return taken
        pieces, n_read = [self._rest], len(self._rest)
        while n_read < size and self._n_taken < self._size:
            if not (chunk := self._chunks.get()):
                raise ConnectionAbortedError("The upload was cut off.")
            self.hasher.update(chunk)
            self._n_taken += len(chunk)
            pieces.append(chunk)
            n_read += len(chunk)
        self._rest = b""
        return b"".join(pieces)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (offset, whence) == (0, io.SEEK_END):
            return self._size
        if (offset, whence) != (0, io.SEEK_SET) or self._n_taken > len(self._first):
            raise RuntimeError("A live upload can't be read again.")
        self._rest = self._first
        return 0


class LiveSource(Source):
    @property
    def digest(self) -> str:
        assert isinstance(self.stream, LiveStream)
        # A reader may stop at the end of its table.
        while self.stream.read(1 << 20):
            pass
        return f"blake3:{self.stream.hasher.hexdigest()}"
