"""Signing in to the web page: the key goes into a cookie that scripts can't read."""

from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from service.access.callers import COOKIE
from service.bodies import small_body
from service.runtime import runtime_of

router = APIRouter(include_in_schema=False)


@router.get("/sign-in")
async def sign_in_by_link(request: Request, key: str = "") -> Response:
    # Another site's link could sign a user in as its own client, and then read their uploads.
    if request.headers.get("sec-fetch-site") == "cross-site":
        return RedirectResponse("/", 303)
    return await _sign_in(request, key)


@router.post("/sign-in")
async def sign_in_by_form(request: Request) -> Response:
    body = await small_body(request, runtime_of(request).settings)
    return await _sign_in(request, dict(parse_qsl(body.decode(errors="replace"))).get("key", ""))


@router.post("/sign-out")
async def sign_out() -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE)
    return response


async def _sign_in(request: Request, key: str) -> Response:
    if await runtime_of(request).gate.caller(key := key.strip()) is None:
        return RedirectResponse("/?refused=1", 303)
    response = RedirectResponse("/", 303)
    # A form's Origin shows TLS even where the proxy is not trusted to say so.
    is_secure = request.headers.get("origin", request.url.scheme).startswith("https")
    response.set_cookie(COOKIE, key, httponly=True, samesite="lax", secure=is_secure)
    return response
