"""`POST /v1/profiles` and `POST /v1/sequences`.

`Shortcuts` calls these two, so they take only the request, and check its key and options.
"""

from fastapi import APIRouter, Request, Response

from schemas.api import Predictions
from service.access.callers import authorise
from service.render import as_json
from service.routes.openapi import profiles_operation, sequences_operation
from service.scoring import Kind
from service.submit import submit

router = APIRouter(tags=["Classify"])


@router.post("/v1/profiles", response_model=Predictions, openapi_extra=profiles_operation())
async def classify_profiles(request: Request) -> Response:
    """Scores one sample or a matrix, and logs one prediction per sample and model."""
    return await _answer(request, "profiles")


@router.post("/v1/sequences", response_model=Predictions, openapi_extra=sequences_operation())
async def classify_sequences(request: Request) -> Response:
    """Finds the gene and the variants of each record, and logs one prediction for each."""
    return await _answer(request, "sequences")


async def _answer(request: Request, kind: Kind) -> Response:
    caller = await authorise(request, "submit", may_remember=True)
    return Response(as_json(await submit(request, caller, kind)), media_type="application/json")
