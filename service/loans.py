"""Lends a connection's socket to the request whose body is arriving.

uvicorn copies a body four times on the event loop, which costs more than reading its probes does.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from socket import SHUT_RD, socket

from service.protocol import BoundedProtocol

LEND = "oncoserve.lend"
"""The key of `LendingProtocol.lend` in a request's scope."""


@dataclass
class Loan:
    """The borrower reads no more than `n_left`, and counts it down."""

    socket: socket
    n_left: int
    give_back: Callable[[], None]


class LendingProtocol(BoundedProtocol):
    _n_to_skip = 0  # Of a body that was answered before its end.

    def data_received(self, data: bytes) -> None:
        if self._n_to_skip:
            n_skipped = min(self._n_to_skip, len(data))
            self._n_to_skip -= n_skipped
            self._is_in_head = not self._n_to_skip
            data = data[n_skipped:]
        super().data_received(data)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        # On Windows, a read may still be under way after reading is paused.
        if os.name == "posix":
            self.scope[LEND] = self.lend  # type: ignore[literal-required]

    def lend(self, n_left: int) -> Loan | None:
        """Call it straight after `receive`, so that uvicorn holds none of the body."""
        if self.transport.is_closing():
            return None
        self.flow.pause_reading()

        def give_back() -> None:
            # A cancelled request's thread may still be waiting for bytes.
            if (task := asyncio.current_task()) and task.cancelling():
                with suppress(OSError):
                    loan.socket.shutdown(SHUT_RD)
            loan.socket.close()
            self._n_to_skip = loan.n_left
            self._renew_parser()  # The old one still expects this body.

        loan = Loan(self.transport.get_extra_info("socket").dup(), n_left, give_back)
        loan.socket.setblocking(False)
        return loan
