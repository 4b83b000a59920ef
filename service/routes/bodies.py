"""Request bodies for OpenAPI. The routes stream their own, so FastAPI can't describe them."""

from typing import Any

from oncoserve.registry import EXAMPLE_PROFILE


def upload_body(*, json_schema: object, json_example: object, text_example: str) -> dict[str, Any]:
    file = {"type": "string", "format": "binary"}
    form = {"type": "object", "required": ["file"], "properties": {"file": file}}
    content = {
        "application/json": {"schema": json_schema, "example": json_example},
        "text/plain": {"schema": {"type": "string"}, "example": text_example},
        "multipart/form-data": {"schema": form},
        "application/octet-stream": {"schema": file},
    }
    return {"requestBody": {"required": True, "content": content}}


def profiles_body() -> dict[str, Any]:
    text = EXAMPLE_PROFILE.read_text()
    rows = (line.split("\t") for line in text.splitlines() if line.startswith("cg"))
    sample = {
        "type": "object",
        "required": ["betas"],
        "additionalProperties": False,
        "properties": {
            "sample_id": {"type": ["string", "null"]},
            "betas": {"type": "object", "additionalProperties": {"type": ["number", "null"]}},
        },
    }
    return upload_body(
        json_schema={"oneOf": [sample, {"type": "array", "items": sample, "minItems": 1}]},
        json_example={"sample_id": "synthetic-1", "betas": {cpg: float(b) for cpg, b in rows}},
        text_example=text,
    )
