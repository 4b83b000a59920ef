"""Liveness, readiness and metrics. They need no key, and hold nothing of a sample."""

import asyncio
from contextlib import suppress

import sqlalchemy as sa
from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from schemas.api import Health
from service.delivery.outbox import UNDELIVERED, count_undelivered
from service.refusal import Refusal
from service.runtime import runtime_of

router = APIRouter(tags=["Operations"])

_READY_SECONDS = 2


@router.get("/health/live")
async def live() -> Health:
    """The process answers."""
    return Health()


@router.get("/health/ready")
async def ready(request: Request) -> Health:
    """The models are loaded, and the log can take a prediction."""
    try:
        await asyncio.wait_for(asyncio.to_thread(runtime_of(request).log.check), _READY_SECONDS)
    except TimeoutError:
        raise Refusal(503, "The database does not answer.", retry_after=5) from None
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """For Prometheus, summed over the workers."""
    runtime = runtime_of(request)
    undelivered = {}
    # The counters matter most when the database is down.
    with suppress(sa.exc.SQLAlchemyError), runtime.engine.connect() as connection:
        kinds = [(to, state) for to in runtime.courier.senders for state in UNDELIVERED]
        undelivered = dict.fromkeys(kinds, 0) | count_undelivered(connection)
    text = runtime.metrics.scrape(undelivered)
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")
