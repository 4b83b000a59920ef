"""A line in the log and a count for each request."""

import asyncio
import json
import sys
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPMethod

from starlette.types import Scope

from service.observe.metrics import Metrics

_METHODS = frozenset(HTTPMethod)


class RequestLog:
    """It writes once per turn of the event loop: a write for each line would stall the loop."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._lines: list[str] = []

    def add(self, scope: Scope, *, request_id: str, status: int, seconds: float) -> None:
        # The route's template: a URL carries sample ids and keys.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._metrics.count_request(method, route, status, seconds)
        line = {
            "time": datetime.now(UTC).isoformat(),
            "level": "INFO",
            "message": "request",
            "request_id": request_id,
            "method": method,
            "route": route,
            "status": status,
            "ms": round(1000 * seconds, 1),
            "client": scope.get("state", {}).get("client"),
        }
        if not self._lines:
            asyncio.get_running_loop().call_soon(self._write)
        self._lines.append(json.dumps(line) + "\n")

    def _write(self) -> None:
        lines, self._lines = self._lines, []
        with suppress(OSError):  # A full disk must not stop health checks.
            # A pipe keeps workers' writes apart only up to 4096 bytes.
            for start in range(0, len(lines), 8):
                sys.stderr.write("".join(lines[start : start + 8]))
