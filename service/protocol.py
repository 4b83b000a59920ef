"""Limits on a request's URL and headers, which uvicorn reads without any, before a key is seen."""

import asyncio

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from service.problems import problem

MAX_HEAD_BYTES = 128 * 1024
HEAD_SECONDS = 30


class BoundedProtocol(HttpToolsProtocol):
    _n_unparsed = 0  # Bytes since the last that were a body's, or ended a head.
    _is_in_head = True
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._n_unparsed += len(data)
        super().data_received(data)
        if self._n_unparsed > MAX_HEAD_BYTES:
            self._refuse(431, f"The URL and headers are over {MAX_HEAD_BYTES // 1024} KiB.")
        elif self._is_in_head:
            self._start_timer()

    def on_message_begin(self) -> None:
        self._is_in_head = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._n_unparsed, self._is_in_head = 0, False
        self._stop_timer()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._n_unparsed = 0
        super().on_body(body)

    def _start_timer(self) -> None:
        if self._timer is None:
            detail = f"The headers took over {HEAD_SECONDS} seconds."
            self._timer = self.loop.call_later(HEAD_SECONDS, self._refuse, 408, detail)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _refuse(self, status: int, detail: str) -> None:
        if not self.transport.is_closing():
            response = problem(status, detail, headers={"Connection": "close"})
            head = [name + b": " + value + b"\r\n" for name, value in response.raw_headers]
            self.transport.write(b"".join([STATUS_LINE[status], *head, b"\r\n", response.body]))
            self.transport.close()
