"""What every request gets: an id, the browser checks, a line in the log, and a count."""

import logging
import os
from itertools import count
from time import perf_counter

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.access.browsers import browser_refusal, safety_headers
from service.observe.logs import request_id
from service.observe.metrics import Metrics
from service.observe.requests import RequestLog
from service.problems import problem

logger = logging.getLogger(__name__)


class EveryRequest:
    def __init__(self, app: ASGIApp, *, metrics: Metrics, no_auth: bool) -> None:
        self._app = app
        self._log = RequestLog(metrics)
        self._ids = map(f"{os.urandom(6).hex()}-{{}}".format, count(1))
        self._no_auth = no_auth

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = perf_counter(), 0
        # Never the client's own id, which may be a sample's.
        own_id = next(self._ids)
        request_id.set(own_id)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = message["headers"]
                given = {name for name, _ in headers}
                added = [h for h in safety_headers(scope["path"]).items() if h[0] not in given]
                message["headers"] = [*headers, *added, (b"x-request-id", own_id.encode())]
            await send(message)

        refusal = browser_refusal(Headers(scope=scope), no_auth=self._no_auth)
        app = problem(403, refusal) if refusal else self._app
        try:
            await app(scope, receive, send_with_headers)
        except Exception:
            logger.exception("A fault in oncoserve.")
            if not status:
                fault = problem(500, "A fault in oncoserve. Its log has the details.")
                await fault(scope, receive, send_with_headers)
        return self._log.add(
            scope, request_id=own_id, status=status, seconds=perf_counter() - start
        )
