"""Work that is cheaper in bulk. What arrives while one batch runs becomes the next."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batches(Generic[Item, Result]):
    """Nothing waits for company, so a lone request is as quick as it would be without this."""

    def __init__(self, work: Callable[[list[Item]], Sequence[Result | Exception]]) -> None:
        """`work` runs in a thread of its own. Items that it leaves open the next batch."""
        self._work = work
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def add(self, item: Item) -> Result:
        done: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, done))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await done

    async def close(self) -> None:
        if self._draining is not None:
            await self._draining
        self._thread.shutdown()

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while items := [item for item, _ in self._waiting]:
            try:
                outcomes = await loop.run_in_executor(self._thread, self._work, items)
            except Exception as error:
                outcomes = [error] * len(items)
            for (_, done), outcome in zip(self._waiting, outcomes, strict=False):
                if done.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    done.set_exception(outcome)
                else:
                    done.set_result(outcome)
            del self._waiting[: len(outcomes)]
