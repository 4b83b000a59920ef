"""What a request may say, besides its file."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, Json, StringConstraints, field_validator

from schemas.manifest import Frozen, ModelName
from schemas.methylation import Scale
from schemas.order import Identifier, Metadata
from schemas.prediction import Status

Cursor = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,18}$")]
DeliveryState = Literal["pending", "delivered", "failed"]


class Strict(Frozen):
    # A misspelt name would otherwise lose a sample's id, or return other samples' predictions.
    model_config = ConfigDict(extra="forbid", defer_build=False)


class SequenceOptions(Strict):
    model: str | None = Field(default=None, description="Without it, the default models answer.")
    sample_id: str | None = Field(default=None, description="For an input with one sample.")
    accession: Identifier | None = Field(default=None, description="The same.")
    order_id: Identifier | None = Field(default=None, description="The same.")
    specimen_id: Identifier | None = Field(default=None, description="The same.")
    metadata: Json[Metadata] | None = Field(default=None, description="The same; a JSON object.")


class ProfileOptions(SequenceOptions):
    assume_tumour: bool = Field(
        default=False, description="Lets a model for tumours call any sample."
    )
    scale: Scale | None = Field(default=None, description="What the values are, if not betas.")


class LogFilter(Strict):
    sample_id: Identifier | None = None
    accession: Identifier | None = None
    order_id: Identifier | None = None
    specimen_id: Identifier | None = None
    model: ModelName | None = None
    status: Status | None = None
    since: datetime | None = Field(default=None, description="ISO 8601; with no zone, in UTC.")
    cursor: Cursor | None = Field(default=None, description="A page's `next_cursor`.")
    limit: int = Field(default=100, ge=1, le=1000)
    newest_first: bool = False

    @field_validator("since", mode="before")
    @classmethod
    def _from_iso_8601(cls, given: object) -> datetime | None:
        """Pydantic would take 20270104 for seconds since 1970."""
        if given is None:
            return None
        # In a URL, a zone's unescaped + arrives as a space.
        since = datetime.fromisoformat(re.sub(r"(:[0-9.]+) (?=[0-9])", r"\1+", str(given)))
        # A zone's offset could take the first and the last year out of range.
        return since.replace(year=max(2, min(since.year, 9998)), tzinfo=since.tzinfo or UTC)


class Diagnosis(Strict):
    diagnosis: Identifier = Field(
        description="The confirmed answer to this model's question, in the words of its labels.",
        examples=["tumour"],
    )
    note: str | None = Field(default=None, max_length=2000, pattern=r"^[^\x00]*$")
