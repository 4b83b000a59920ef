"""Keeps web pages on other sites from reaching the service through a user's browser."""

import ipaddress
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from oncoserve.errors import quoted
from service.problems import problem


class HostCheck:
    """A page can point its own DNS name at this machine, or post a form to it."""

    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._allowed = {host.lower() for host in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (problem(403, refusal) if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> str | None:
        authority = headers.get("host", "localhost").lower()
        host = authority[1:].partition("]")[0] if "[" in authority else authority.partition(":")[0]
        if host not in self._allowed and not _is_address(host):
            return f"The host name {quoted(host)} is not in ONCOSERVE_ALLOWED_HOSTS."
        origin = headers.get("origin")
        if origin is not None and origin.lower().partition("://")[2] != authority:
            return f"Requests from pages of {quoted(origin)} are refused."
        return None


def _is_address(host: str) -> bool:
    """No DNS trick makes a browser send a bare address for another site's page."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
