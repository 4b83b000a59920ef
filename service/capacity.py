"""Bounds what one worker takes on: requests in hand, their storage, and scoring threads."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from oncoserve.limits import MIB
from service.refusal import Refusal
from service.settings import Settings

T = TypeVar("T")

_UPLOAD_MEMORY = 64 * MIB
# More would mostly wait for the interpreter's lock, and each may hold a large input's values.
_THREADS = 2
_RETRY_SECONDS = 5
# A whole array takes a tenth of this, unless the network holds it up.
_BRISK_SECONDS = 0.15


class Budget:
    """Bytes that requests share. Only the event loop uses it."""

    def __init__(self, size: float) -> None:
        self.left = size

    def take(self, size: int) -> bool:
        fits = size <= self.left
        self.left -= size * fits
        return fits


class Capacity:
    def __init__(self, settings: Settings) -> None:
        self.memory = Budget(_UPLOAD_MEMORY)
        self.disk = Budget(settings.spool_mib * MIB)
        self._settings = settings
        self._n_in_hand = 0
        self._n_free = _THREADS
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="score")
        self._live: tuple[asyncio.Future[None], float] | None = None

    @contextmanager
    def place(self) -> Iterator[None]:
        """Held from before the upload until the answer."""
        if self._n_in_hand >= self._settings.queue_size:
            raise busy(f"its queue of {self._settings.queue_size:g} requests is full")
        self._n_in_hand += 1
        try:
            yield
        finally:
            self._n_in_hand -= 1

    async def begin_live(self) -> bool:
        """Whether a thread may wait on this upload. Only one does, so none can hold up the rest.

        Waiting for a brisk upload to end costs less than storing this one would.
        """
        loop = asyncio.get_running_loop()
        while self._live:
            ended, brisk_until = self._live
            if loop.time() >= brisk_until:
                return False
            await asyncio.wait([ended], timeout=brisk_until - loop.time())
        if self._n_free > 0:
            self._live = loop.create_future(), loop.time() + _BRISK_SECONDS
        return self._live is not None

    def end_live(self) -> None:
        assert self._live is not None
        self._live[0].set_result(None)
        self._live = None

    async def run(self, work: Callable[[], T]) -> T:
        """Off the event loop. Work that has started is never given up."""
        job = self._threads.submit(work)
        self._n_free -= 1
        seconds = self._settings.queue_seconds
        timer = asyncio.get_running_loop().call_later(seconds, job.cancel)
        try:
            return await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise busy(f"the request waited for {seconds:g} seconds") from None
        finally:
            timer.cancel()
            self._n_free += 1

    def close(self) -> None:
        self._threads.shutdown()


def busy(why: str) -> Refusal:
    return Refusal(503, f"The service is busy: {why}. Try again.", retry_after=_RETRY_SECONDS)
