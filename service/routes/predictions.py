"""`/v1/predictions`: the log."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from oncoserve.errors import NotFoundError
from schemas.api import PredictionPage
from schemas.kinds import AnyPrediction
from schemas.methylation import Drivers
from schemas.requests import LogFilter
from service.access.callers import Reader
from service.render import as_csv, as_json
from service.runtime import runtime_of

router = APIRouter(tags=["Log"])


@router.get(
    "/v1/predictions",
    response_model=PredictionPage,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def list_predictions(
    request: Request, caller: Reader, asked: Annotated[LogFilter, Query()]
) -> Response:
    """The log, oldest first. `Accept: text/csv` gives CSV; `Link` leads to what follows."""
    page = runtime_of(request).page(caller, asked)
    if "text/csv" in request.headers.get("accept", ""):
        response = Response(as_csv(page.answers), media_type="text/csv")
    else:
        text = as_json(page.answers, next_cursor=page.next_cursor, has_more=page.has_more)
        response = Response(text, media_type="application/json")
    if page.next_cursor:
        url = request.url.include_query_params(cursor=page.next_cursor)
        response.headers["Link"] = f'<{url.path}?{url.query}>; rel="next"'
    return response


@router.get("/v1/predictions/{prediction_id}", response_model=AnyPrediction)
def get_prediction(request: Request, caller: Reader, prediction_id: str) -> Response:
    """The stored answer, identical to the first one."""
    answer = runtime_of(request).answer(caller, prediction_id)
    return Response(answer, media_type="application/json")


@router.get("/v1/predictions/{prediction_id}/drivers")
async def get_drivers(request: Request, caller: Reader, prediction_id: str) -> Drivers:
    """The probes that did most for a methylation model's top score."""
    runtime = runtime_of(request)
    with runtime.capacity.place():
        found = await runtime.capacity.run(
            lambda: runtime.drivers(runtime.scored(caller, prediction_id))
        )
    if found is None:
        raise NotFoundError("No methylation model ran for this prediction, so no probe drove it.")
    return found
