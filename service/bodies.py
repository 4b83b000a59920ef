"""Receives a request's bytes, within limits of size and time."""

import asyncio
from time import monotonic

from starlette.requests import ClientDisconnect, Request

from oncoserve.errors import LimitError
from oncoserve.limits import MIB
from service.loans import LEND, Loan
from service.protocol import HAS_COME
from service.refusal import Refusal
from service.settings import Settings

SMALL_BODY_BYTES = 64 * 1024
_LARGE_BYTES = MIB
_CHUNK_BYTES = MIB


class Body:
    """After its first chunk, a large one is read from the socket itself. Close it."""

    def __init__(self, request: Request, settings: Settings, *, most: int) -> None:
        self.declared_size = int(request.headers.get("content-length", 0))
        self._request = request
        self._settings = settings
        self._most = most
        self._check_size(self.declared_size)
        self._size = 0
        self._has_more = True
        self._deadline = monotonic() + settings.upload_seconds
        self._loan: Loan | None = None

    @property
    def can_block(self) -> bool:
        """Whether a thread may `read` the rest."""
        return self._loan is not None

    async def chunk(self) -> bytes:
        """Empty at the end."""
        chunk = b""
        while self._has_more and not chunk:
            if HAS_COME in self._request.scope:
                return await self._message()
            try:
                async with asyncio.timeout(self._patience()):
                    chunk = await (self._from_socket(self._loan) if self._loan else self._message())
            except (TimeoutError, ConnectionError) as error:
                raise self._cut_off(error) from None
        return chunk

    def read(self, size: int) -> bytes:
        """Short only at the end."""
        assert self._loan is not None
        pieces = []
        try:
            while size := min(size, self._loan.n_left):
                self._loan.socket.settimeout(self._patience())
                pieces.append(self._counted(self._loan, self._loan.socket.recv(size)))
                size -= len(pieces[-1])
        except (TimeoutError, ConnectionError) as error:
            raise self._cut_off(error) from None
        return b"".join(pieces)

    def close(self) -> None:
        if self._loan:
            self._loan.give_back()

    async def _message(self) -> bytes:
        message = await self._request.receive()
        if message["type"] != "http.request":
            raise ClientDisconnect
        chunk: bytes = message.get("body", b"")
        self._has_more = message.get("more_body", False)
        self._size += len(chunk)
        self._check_size(self._size)
        if self._has_more and self.declared_size > _LARGE_BYTES:
            lend = self._request.scope.get(LEND)
            self._loan = lend and lend(self.declared_size - self._size)
        return chunk

    async def _from_socket(self, loan: Loan) -> bytes:
        size = min(_CHUNK_BYTES, loan.n_left)
        return self._counted(loan, await asyncio.get_running_loop().sock_recv(loan.socket, size))

    def _counted(self, loan: Loan, chunk: bytes) -> bytes:
        if not chunk:
            raise ClientDisconnect
        loan.n_left -= len(chunk)
        self._has_more = loan.n_left > 0
        return chunk

    def _patience(self) -> float:
        if (seconds := self._deadline - monotonic()) <= 0:
            raise TimeoutError
        return min(seconds, self._settings.stall_seconds)

    def _cut_off(self, error: OSError) -> Exception:
        if isinstance(error, ConnectionError):
            return ClientDisconnect()
        return Refusal(
            408,
            f"The upload stalled for {self._settings.stall_seconds:g} seconds, or took over "
            f"{self._settings.upload_seconds:g}.",
        )

    def _check_size(self, size: int) -> None:
        if size > (most := self._most):
            limit = f"{most // MIB} MiB" if most >= MIB else f"{most // 1024} KiB"
            raise LimitError(f"The body is over {limit}.")


async def small_body(request: Request, settings: Settings) -> bytes:
    body, content = Body(request, settings, most=SMALL_BODY_BYTES), bytearray()
    while chunk := await body.chunk():
        content += chunk
    return bytes(content)
