"""The one place where errors become HTTP statuses, in the form of RFC 9457."""

import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from oncoserve.errors import InputError, LimitError, NotFoundError, quoted
from schemas.api import Problem
from service.log.database import cause_of
from service.refusal import Refusal

MEDIA_TYPE = "application/problem+json"

logger = logging.getLogger(__name__)


def problem(
    status: int, detail: str, *, line: int | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, line=line)
    return Response(body.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)


def documented() -> dict[int | str, dict[str, Any]]:
    """The errors of every route, for OpenAPI."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        "4XX": {"description": "The request is at fault; `detail` says how.", "content": content},
        503: {"description": "Storage is down, or the queue is full.", "content": content},
    }


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors, as sentences."""
    sentences = [
        f"{quoted(str(error['loc'][0])) if error['loc'] else 'The body'}: {error['msg']}."
        for error in errors
    ]
    return " ".join(sentences[:5])


def add_handlers(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    async def bad_input(_: Request, error: InputError) -> Response:
        return problem(413 if isinstance(error, LimitError) else 422, str(error), line=error.line)

    @app.exception_handler(NotFoundError)
    async def not_found(_: Request, error: NotFoundError) -> Response:
        return problem(404, str(error))

    @app.exception_handler(Refusal)
    async def refused(_: Request, error: Refusal) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
        if error.retry_after is not None:
            headers["Retry-After"] = str(error.retry_after)
        return problem(error.status, str(error), headers=headers)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        # FastAPI starts each location with `query` or `path`.
        return problem(422, explain({**each, "loc": each["loc"][1:]} for each in error.errors()))

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        headers = dict(error.headers or {})
        if "Allow" in headers:  # Starlette names only the methods of the path's first route.
            path = getattr(request.scope.get("route"), "path", None)
            methods = {*headers["Allow"].split(", "), *app.openapi()["paths"].get(path, ())}
            headers["Allow"] = ", ".join(sorted(set(map(str.upper, methods))))
        return problem(error.status_code, error.detail, headers=headers)

    @app.exception_handler(ClientDisconnect)
    async def cut_off(_: Request, error: ClientDisconnect) -> Response:
        return problem(400, "The connection closed before the body was whole.")

    @app.exception_handler(sa.exc.SQLAlchemyError)
    @app.exception_handler(OSError)
    async def unavailable(_: Request, error: Exception) -> Response:
        logger.error("Storage failed: %s", cause_of(error))
        detail = "The database or the disk is not available, so no answer is given. Try again."
        return problem(503, detail, headers={"Retry-After": "5"})
