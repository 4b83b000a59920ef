"""`POST /v1/sequences`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from oncoserve.sequences.classifier import SequenceClassifier
from schemas.api import Predictions
from service.routes.bodies import upload_body
from service.runtime import runtime_of
from service.uploads import receive_sources

router = APIRouter(tags=["Classify"])

# The first 25 codons of KRAS, with G12C put in.
_EXAMPLE = "ATGACTGAATATAAACTTGTGGTAGTTGGAGCTTGTGGCGTAGGCAAGAGTGCCTTGACGATACAGCTAATTCAG"
_BODY = upload_body(
    json_schema={
        "type": "object",
        "required": ["sequence"],
        "additionalProperties": False,
        "properties": {"sample_id": {"type": ["string", "null"]}, "sequence": {"type": "string"}},
    },
    json_example={"sample_id": "synthetic-1", "sequence": _EXAMPLE},
    text_example=f">synthetic-1\n{_EXAMPLE}\n",
)


class SequenceQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(None, description="Without it, `lung-genes` answers.")
    sample_id: str | None = Field(None, description="For an input with one sample.")


@router.post("/v1/sequences", response_model=Predictions, openapi_extra=_BODY)
async def classify_sequences(
    request: Request, query: Annotated[SequenceQuery, Query()]
) -> Response:
    """Finds the gene and the variants of each record, and logs one prediction for each."""
    classifier: SequenceClassifier = request.app.state.sequences
    async with receive_sources(request) as sources:
        return await runtime_of(request).answer(lambda: classifier.classify(sources, **dict(query)))
