"""`GET /v1/predictions`: the log."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, field_validator

from schemas.api import PredictionPage
from schemas.kinds import AnyPrediction
from schemas.manifest import ModelName
from schemas.prediction import SampleId, Status
from service.log.reader import find_answer, list_answers
from service.render import as_csv, as_json
from service.runtime import json_response, runtime_of

router = APIRouter(tags=["Log"])


class LogQuery(BaseModel):
    # A misspelt filter would otherwise return other samples' predictions.
    model_config = ConfigDict(extra="forbid")

    sample_id: SampleId | None = None
    model: ModelName | None = None
    status: Status | None = None
    since: datetime | None = Field(None, description="A time with no zone is in UTC.")
    cursor: str = Field("0", pattern=r"^[0-9]{1,18}$", description="A page's `next_cursor`.")
    limit: int = Field(100, ge=1, le=1000)

    @field_validator("since")
    @classmethod
    def _in_utc(cls, since: datetime | None) -> datetime | None:
        if since is not None and not 1900 < since.year < 9999:
            raise ValueError("the year is out of range")
        return since and since.replace(tzinfo=since.tzinfo or UTC)


@router.get(
    "/v1/predictions",
    response_model=PredictionPage,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def list_predictions(request: Request, query: Annotated[LogQuery, Query()]) -> Response:
    """The log, oldest first. `Accept: text/csv` gives CSV; `Link` leads to the next page."""
    page = list_answers(runtime_of(request).engine, **{**dict(query), "cursor": int(query.cursor)})
    cursor = None if page.next_cursor is None else str(page.next_cursor)
    if "text/csv" in request.headers.get("accept", ""):
        response = Response(as_csv(page.answers), media_type="text/csv")
    else:
        response = json_response(as_json(page.answers, next_cursor=cursor))
    if cursor:
        url = request.url.include_query_params(cursor=cursor)
        response.headers["Link"] = f'<{url.path}?{url.query}>; rel="next"'
    return response


@router.get("/v1/predictions/{prediction_id}", response_model=AnyPrediction)
def get_prediction(request: Request, prediction_id: str) -> Response:
    """The stored answer, identical to the first one."""
    return json_response(find_answer(runtime_of(request).engine, prediction_id))
