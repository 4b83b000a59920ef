"""Receives a request's bytes, within limits of size and time."""

import asyncio
from collections.abc import Awaitable, Callable

from starlette.requests import Request

from oncoserve.errors import LimitError
from oncoserve.limits import MIB
from service.refusal import Refusal
from service.settings import Settings

Take = Callable[[bytes], Awaitable[None] | None]

SMALL_BODY_BYTES = 64 * 1024


def declared_size(request: Request) -> int:
    return int(request.headers.get("content-length", 0))


async def receive(request: Request, take: Take, settings: Settings, *, most: int) -> None:
    _check_size(declared_size(request), most)
    now = asyncio.get_running_loop().time
    end, size = now() + settings.upload_seconds, 0
    try:
        async with asyncio.timeout_at(min(end, now() + settings.stall_seconds)) as timeout:
            async for chunk in request.stream():
                if chunk:
                    size += len(chunk)
                    _check_size(size, most)
                    if taking := take(chunk):
                        await taking
                    timeout.reschedule(min(end, now() + settings.stall_seconds))
    except TimeoutError:
        raise Refusal(
            408,
            f"The upload stalled for {settings.stall_seconds:g} seconds, or took over "
            f"{settings.upload_seconds:g}.",
        ) from None


async def small_body(request: Request, settings: Settings) -> bytes:
    body = bytearray()
    await receive(request, body.extend, settings, most=SMALL_BODY_BYTES)
    return bytes(body)


def _check_size(size: int, most: int) -> None:
    if size > most:
        limit = f"{most // MIB} MiB" if most >= MIB else f"{most // 1024} KiB"
        raise LimitError(f"The body is over {limit}.")
