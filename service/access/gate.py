"""Checks keys, and holds each to its rate."""

from math import ceil
from time import monotonic

import sqlalchemy as sa
from starlette.concurrency import run_in_threadpool

from service.access.keys import Caller, find_key, hash_of
from service.refusal import Refusal

_REMEMBER_SECONDS = 1


class Gate:
    def __init__(self, engine: sa.Engine, *, per_minute: float) -> None:
        self._engine = engine
        self._per_minute = per_minute
        self._known: dict[str, tuple[Caller, float]] = {}
        self._buckets: dict[Caller, tuple[float, float]] = {}

    async def caller(self, key: str, *, may_remember: bool = False) -> Caller | None:
        """`may_remember` is for a request whose commit checks the key again."""
        sha256, now = hash_of(key), monotonic()
        known = self._known.get(sha256)
        if may_remember and known and now < known[1]:
            return known[0]
        if known:  # The requests that come meanwhile need not all ask too.
            self._known[sha256] = known[0], now + _REMEMBER_SECONDS
        if caller := await run_in_threadpool(self._look_up, sha256):
            self._known[sha256] = caller, now + _REMEMBER_SECONDS
        else:
            self._known.pop(sha256, None)
        return caller

    def count(self, caller: Caller) -> None:
        """A token bucket that holds a minute's requests."""
        if not (limit := self._per_minute):
            return
        now = monotonic()
        tokens, then = self._buckets.get(caller, (limit, now))
        tokens = min(limit, tokens + (now - then) * limit / 60)
        if tokens < 1:
            raise Refusal(
                429,
                f"This key is over its rate limit of {limit:g} requests a minute.",
                retry_after=ceil((1 - tokens) * 60 / limit),
            )
        self._buckets[caller] = tokens - 1, now

    def _look_up(self, sha256: str) -> Caller | None:
        with self._engine.connect() as connection:
            return find_key(connection, sha256)
