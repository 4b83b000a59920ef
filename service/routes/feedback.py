"""Confirmed diagnoses, and each model's record."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from oncoserve.errors import InputError, NotFoundError, quoted
from schemas.api import Feedback, Feedbacks, Performance
from schemas.manifest import ModelName
from schemas.requests import Diagnosis
from service.access.callers import Reader, Submitter
from service.bodies import small_body
from service.log.database import writing
from service.log.feedback import add_feedback, list_feedback, performance
from service.problems import explain
from service.routes.openapi import json_operation
from service.runtime import runtime_of

router = APIRouter(tags=["Feedback"])


@router.post(
    "/v1/predictions/{prediction_id}/feedback",
    status_code=201,
    openapi_extra=json_operation(Diagnosis),
)
async def give_feedback(request: Request, caller: Submitter, prediction_id: str) -> Feedback:
    """Appends the confirmed diagnosis. The prediction never changes."""
    runtime = runtime_of(request)
    # FastAPI would read a body of any size, and before the key is checked.
    try:
        given = Diagnosis.model_validate_json(await small_body(request, runtime.settings))
    except ValidationError as error:
        raise InputError(explain(error.errors())) from error

    def store() -> Feedback:
        with writing(runtime.engine) as connection:
            return add_feedback(connection, caller, prediction_id, given)

    return await run_in_threadpool(store)


@router.get("/v1/predictions/{prediction_id}/feedback")
def get_feedback(request: Request, caller: Reader, prediction_id: str) -> Feedbacks:
    """Every diagnosis given for a prediction."""
    with runtime_of(request).engine.connect() as connection:
        return Feedbacks(feedback=list_feedback(connection, caller, prediction_id))


@router.get("/v1/models/{name}/performance")
def get_performance(
    request: Request, caller: Reader, name: ModelName, by: Literal["day", "month"] = "month"
) -> Performance:
    """Agreement, no-call rate and coverage over time, in the predictions that you may read."""
    runtime = runtime_of(request)
    with runtime.engine.connect() as connection:
        periods = performance(connection, caller, name, by)
    if not periods and name not in runtime.bundles:
        raise NotFoundError(f"No model is named {quoted(name)}.")
    return Performance(model=name, periods=periods)
