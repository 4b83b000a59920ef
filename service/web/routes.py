"""The web page's routes. They take the same road as the API, and add only the HTML."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from oncoserve.registry import EXAMPLE_PROFILE
from oncoserve.sequences.references import GeneFolder
from schemas.requests import LogFilter
from service.access.callers import Caller, Submitter, authorise
from service.access.keys import KEY_REFUSED
from service.log.feedback import performance
from service.problems import explain
from service.refusal import Refusal
from service.runtime import runtime_of
from service.submit import submit
from service.web.pages import page, results

router = APIRouter(include_in_schema=False)

_STATIC = Path(__file__).parent / "static"
_MOST_RESULTS = 300
_LOG_PAGE = 50


@router.get("/")
async def classify_page(request: Request) -> Response:
    return await _signed_in(request, None, lambda _: page(request, "classify", results=[]))


@router.post("/")
async def classify(request: Request, caller: Submitter) -> Response:
    """A refusal is the API's own, and the page's script puts its words beside the upload."""
    answers = await submit(request, caller)

    def show() -> Response:
        shown = results(request, answers[:_MOST_RESULTS])
        return page(request, "classify", results=shown, n_more=len(answers) - len(shown))

    return await run_in_threadpool(show)


@router.get("/log")
async def log_page(request: Request) -> Response:
    given = {name: value for name, value in request.query_params.items() if value.strip()}

    def show(caller: Caller) -> Response:
        try:
            asked = LogFilter.model_validate({**given, "limit": _LOG_PAGE, "newest_first": True})
        except ValidationError as error:
            return page(request, "log", status=422, given=given, error=explain(error.errors()))
        found = runtime_of(request).page(caller, asked)
        older = urlencode({**given, "cursor": found.next_cursor}) if found.has_more else None
        return page(
            request, "log", given=given, results=results(request, found.answers), older=older
        )

    return await _signed_in(request, "read", show)


@router.get("/models")
async def models_page(request: Request) -> Response:
    runtime = runtime_of(request)

    def show(caller: Caller) -> Response:
        names = runtime.bundles if caller.may("read") else ()
        with runtime.engine.connect() as connection:
            periods = {name: performance(connection, caller, name) for name in names}
        return page(request, "models", periods=periods)

    return await _signed_in(request, None, show)


@router.get("/static/{name}")
def static_file(name: Literal["page.css", "page.js", "icon.svg"]) -> Response:
    return FileResponse(_STATIC / name)


@router.get("/examples/synthetic_tumour.txt")
def example_profile() -> Response:
    return FileResponse(EXAMPLE_PROFILE)


@router.get("/examples/synthetic_kras_g12c.fasta")
def example_sequence(request: Request) -> Response:
    cds = GeneFolder(runtime_of(request).settings.home).load()["KRAS"].cds
    return PlainTextResponse(f">KRAS\n{cds[:33]}T{cds[34:]}\n")  # c.34G>T


async def _signed_in(
    request: Request, scope: str | None, show: Callable[[Caller], Response]
) -> Response:
    try:
        caller = await authorise(request, scope)
    except Refusal as refusal:
        if refusal.status != 401:
            return page(request, "refused", status=refusal.status, error=str(refusal))
        was_refused = "refused" in request.query_params or str(refusal) == KEY_REFUSED
        return page(request, "sign_in", error=KEY_REFUSED if was_refused else None)
    return await run_in_threadpool(show, caller)
