"""`POST /v1/profiles`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from oncoserve.methylation.classifier import ProfileRequest
from schemas.api import Predictions
from schemas.methylation import Scale
from service.routes.bodies import profiles_body
from service.runtime import runtime_of
from service.uploads import receive_sources

router = APIRouter(tags=["Classify"])


class ProfileQuery(BaseModel):
    # A misspelt parameter would otherwise lose a sample's id without a word.
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(None, description="Without it, every default model answers.")
    sample_id: str | None = Field(None, description="For an input with one sample.")
    assume_tumour: bool = Field(False, description="Lets a model for tumours call any sample.")
    scale: Scale | None = Field(None, description="What the values are, if they are not betas.")


@router.post("/v1/profiles", response_model=Predictions, openapi_extra=profiles_body())
async def classify_profiles(request: Request, query: Annotated[ProfileQuery, Query()]) -> Response:
    """Scores one sample or a matrix, and logs one prediction per sample and model."""
    runtime = runtime_of(request)
    runtime.profiles.asked(query.model)  # Refuse an unknown model before the upload.
    asked = ProfileRequest(**dict(query))
    async with receive_sources(request) as sources:
        return await runtime.answer(lambda: runtime.profiles.classify(sources, asked))
