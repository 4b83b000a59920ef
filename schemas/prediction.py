"""What every answer holds, whatever was posted."""

from typing import Literal

from pydantic import AwareDatetime, Field

from schemas.manifest import Frozen
from schemas.order import Order

Status = Literal["called", "no_call"]


class ModelRef(Frozen):
    name: str
    version: str
    sha256: str = Field(description="Of the manifest, which holds the checksum of every file.")


class Result(Frozen):
    id: str
    created_at: AwareDatetime
    sample_id: str | None = Field(description="Null when neither input nor request gives one.")
    model: ModelRef
    status: Status
    reason: str | None = Field(description="Why there is no call; null for a call.")
    label: str | None = Field(description="Null for a no-call.")
    message: str = Field(description="The result in a sentence, for people.")
    scores: dict[str, float] | None = Field(
        description="Per class, highest first; null if the model did not run."
    )
    input_digest: str = Field(description="`blake3:` and the digest of the input as it was sent.")


class Prediction(Order, Result):
    """One model's answer for one sample."""
