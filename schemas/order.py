"""What a LIMS sends along with a sample, and gets back with each answer."""

import json
from typing import Annotated

from pydantic import AfterValidator, Field, JsonValue, StringConstraints

from schemas.manifest import Frozen

MAX_ID_LENGTH = 256
MAX_METADATA_BYTES = 8192
ID_FIELDS = ("sample_id", "accession", "order_id", "specimen_id")

Identifier = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True,
        min_length=1,
        max_length=MAX_ID_LENGTH,
        pattern=r"^[^\x00-\x1f\x7f]*$",
    ),
]


def _within_limits(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    # This also refuses NaN and lone surrogates, which no answer could carry.
    if len(json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode()) > MAX_METADATA_BYTES:
        raise ValueError(f"it is over {MAX_METADATA_BYTES} bytes as JSON")
    return metadata


Metadata = Annotated[dict[str, JsonValue], AfterValidator(_within_limits)]


class Order(Frozen):
    accession: Identifier | None = None
    order_id: Identifier | None = None
    specimen_id: Identifier | None = None
    metadata: Metadata | None = Field(default=None, description="Free; stored and echoed.")
