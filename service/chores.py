"""Work that a worker repeats in the background, and finishes before it stops."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import sqlalchemy as sa

from service.log.database import cause_of

logger = logging.getLogger(__name__)


class Chores:
    def __init__(self) -> None:
        self._stopping = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    def repeat(self, name: str, step: Callable[[], Awaitable[object]], *, seconds: float) -> None:
        """A step that gives a true value has more to do, and runs again at once."""
        self._tasks.append(asyncio.create_task(self._repeat(name, step, seconds)))

    async def stop(self) -> None:
        self._stopping.set()
        await asyncio.gather(*self._tasks)

    async def _repeat(self, name: str, step: Callable[[], Awaitable[object]], wait: float) -> None:
        is_failing = False
        while not self._stopping.is_set():
            try:
                has_more, is_failing = await step(), False
            except Exception as error:
                # Once for an outage, and not every second of it.
                if not is_failing and isinstance(error, sa.exc.SQLAlchemyError | OSError):
                    logger.error("%s waits for storage: %s", name, cause_of(error))
                elif not is_failing:
                    logger.exception("%s failed.", name)
                has_more, is_failing = False, True
            if not has_more:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stopping.wait(), wait)
