"""Finds who sent a request, and whether they may."""

from typing import Annotated, Any

from fastapi import Request, Security
from fastapi.security import HTTPBearer

from service.access.keys import ANYONE, KEY_REFUSED, Caller
from service.refusal import Refusal
from service.runtime import runtime_of

__all__ = ["Admin", "Caller", "KeyHolder", "Reader", "Submitter", "authorise"]

COOKIE = "oncoserve_key"
# Only for OpenAPI: a key may also come in the sign-in cookie.
_BEARER = HTTPBearer(auto_error=False, scheme_name="key")
NEEDS_KEY = {"security": [{_BEARER.scheme_name: list[str]()}]}


async def authorise(request: Request, scope: str | None, *, may_remember: bool = False) -> Caller:
    runtime, key = runtime_of(request), _key_of(request)
    caller: Caller | None = ANYONE
    if not runtime.settings.no_auth:
        caller = await runtime.gate.caller(key, may_remember=may_remember) if key else None
    if caller is None:
        how = "Send a key as `Authorization: Bearer KEY`. `oncoserve keys create NAME` makes one."
        raise Refusal(401, KEY_REFUSED if key else how)
    request.state.client = caller.client
    runtime.gate.count(caller)
    if scope is not None and not caller.may(scope):
        raise Refusal(403, f"This key lacks the scope {scope}.")
    return caller


def _key_of(request: Request) -> str | None:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE)


def _needs(scope: str | None) -> Any:
    async def caller(request: Request, _: Annotated[object, Security(_BEARER)]) -> Caller:
        return await authorise(request, scope)

    return Security(caller)


KeyHolder = Annotated[Caller, _needs(None)]
Submitter = Annotated[Caller, _needs("submit")]
Reader = Annotated[Caller, _needs("read")]
Admin = Annotated[Caller, _needs("admin")]
