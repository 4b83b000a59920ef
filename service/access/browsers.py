"""Keeps pages of other sites from using the service through a user's browser."""

from starlette.datastructures import Headers

from oncoserve.errors import quoted
from service.settings import LOOPBACK_HOSTS

_POLICY = (
    b"default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    b"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def safety_headers(path: str) -> dict[bytes, bytes]:
    # Swagger UI starts from an inline script, and its page holds nobody's text.
    scripts = b"; script-src 'self' 'unsafe-inline'" if path == "/docs" else b""
    return {
        b"content-security-policy": _POLICY + scripts,
        b"x-content-type-options": b"nosniff",
        # `no-referrer` would make a form's own Origin null.
        b"referrer-policy": b"same-origin",
        b"cache-control": b"no-store",
    }


def browser_refusal(headers: Headers, *, no_auth: bool) -> str | None:
    authority = headers.get("host", "localhost").lower()
    origin = headers.get("origin")
    if origin is not None and origin.lower().partition("://")[2] != authority:
        return f"Requests from pages of {quoted(origin)} are refused."
    if no_auth:
        # A page can point its own DNS name at this machine. With keys, that gains it nothing.
        host = authority[1:].partition("]")[0] if "[" in authority else authority.partition(":")[0]
        if host not in LOOPBACK_HOSTS:
            return f"With --no-auth, the host must be localhost, and not {quoted(host)}."
        if "forwarded" in headers or "x-forwarded-for" in headers:
            return "With --no-auth, requests through a proxy are refused."
    return None
