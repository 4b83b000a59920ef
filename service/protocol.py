"""Limits on a request's URL and headers, which uvicorn reads without any, before a key is seen."""

import asyncio

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from service.problems import problem

HAS_COME = "oncoserve.has_come"
"""A key in the scope of a request that is whole, and so needs no timer."""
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
        self._unset_keepalive_if_required()
        try:
            while data:
                data = self._parse(data)
        except httptools.HttpParserError:
            self._refuse(400, "This is not a valid HTTP/1.1 request.")
        if self._n_unparsed > MAX_HEAD_BYTES:
            self._refuse(431, f"The URL and headers are over {MAX_HEAD_BYTES // 1024} KiB.")
        elif self._is_in_head:
            self._start_timer()

    def on_message_begin(self) -> None:
        self._is_in_head = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade():
            return
        self._n_unparsed, self._is_in_head = 0, False
        self._stop_timer()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._n_unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._is_in_head:
            self.scope[HAS_COME] = True  # type: ignore[literal-required]
            super().on_message_complete()

    def _parse(self, data: bytes) -> bytes:
        """Gives what is to be parsed again.

        httptools drops the body of a request that offers an upgrade, and Java's client offers
        HTTP/2 by default. Such a request is parsed anew, without the offer.
        """
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            headers = [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
            if len(headers) == len(self.headers):  # CONNECT.
                raise httptools.HttpParserError from upgrade
            method, version = self.parser.get_method(), self.parser.get_http_version().encode()
            first = b"%b %b HTTP/%b" % (method, self.url, version)
            self._renew_parser()
            return b"\r\n".join([first, *headers, b"", data[upgrade.args[0] :]])
        return b""

    def _renew_parser(self) -> None:
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)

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
