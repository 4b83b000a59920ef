"""A body that is read while it arrives, so that it is never stored whole."""

import io

from blake3 import blake3

from oncoserve.limits import MIB
from oncoserve.streams import Source
from service.bodies import Body


class LiveStream(io.BufferedIOBase):
    """For one thread. Only its first chunk can be read twice."""

    def __init__(self, body: Body, first: bytes) -> None:
        self.hasher = blake3(first)
        self._body = body
        self._first = self._rest = first
        self._is_past_first = False

    def read(self, size: int | None = -1) -> bytes:
        assert size is not None and size > 0
        taken, self._rest = self._rest[:size], self._rest[size:]
        if len(taken) < size:
            self._is_past_first = True
            more = self._body.read(size - len(taken))
            self.hasher.update(more)
            taken += more
        return taken

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (offset, whence) == (0, io.SEEK_END):
            return self._body.declared_size
        if (offset, whence) != (0, io.SEEK_SET) or self._is_past_first:
            raise RuntimeError("A live upload can't be read again.")
        self._rest = self._first
        return 0


class LiveSource(Source):
    @property
    def digest(self) -> str:
        assert isinstance(self.stream, LiveStream)
        # A reader may stop at the end of its table.
        while self.stream.read(MIB):
            pass
        return f"blake3:{self.stream.hasher.hexdigest()}"
