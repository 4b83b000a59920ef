"""OpenAPI for the routes that read their own requests, which FastAPI can't describe."""

from typing import Any

from pydantic import BaseModel

from oncoserve.registry import EXAMPLE_PROFILE
from schemas.order import ID_FIELDS
from schemas.requests import ProfileOptions, SequenceOptions
from service.access.callers import NEEDS_KEY
from service.submit import MAX_KEY_LENGTH
from service.uploads import FILE_FIELD, SHEET_FIELD
from service.welcome import EXAMPLE_SEQUENCE

_FILE = {"type": "string", "format": "binary"}


def profiles_operation() -> dict[str, Any]:
    text = EXAMPLE_PROFILE.read_text()
    rows = (line.split("\t") for line in text.splitlines() if line.startswith("cg"))
    betas = {"type": "object", "additionalProperties": {"type": ["number", "null"]}}
    sample = _sample("betas", betas)
    return _operation(
        ProfileOptions,
        json_schema={"oneOf": [sample, {"type": "array", "items": sample, "minItems": 1}]},
        json_example={"sample_id": "synthetic-1", "betas": {cpg: float(b) for cpg, b in rows}},
        text_example=text,
    )


def sequences_operation() -> dict[str, Any]:
    return _operation(
        SequenceOptions,
        json_schema=_sample("sequence", {"type": "string"}),
        json_example={"sample_id": "synthetic-1", "sequence": EXAMPLE_SEQUENCE},
        text_example=f">synthetic-1\n{EXAMPLE_SEQUENCE}\n",
    )


def json_operation(body: type[BaseModel]) -> dict[str, Any]:
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


def _sample(name: str, schema: object) -> dict[str, Any]:
    ids = {each: {"type": ["string", "null"]} for each in ID_FIELDS}
    return {
        "type": "object",
        "required": [name],
        "additionalProperties": False,
        "properties": {name: schema, **ids, "metadata": {"type": ["object", "null"]}},
    }


def _operation(
    options: type[BaseModel], *, json_schema: object, json_example: object, text_example: str
) -> dict[str, Any]:
    parameters = []
    for name, schema in options.model_json_schema()["properties"].items():
        given = schema.get("anyOf", [schema])[0]
        # A blank value counts as absent, so no least length or pattern is promised.
        plain = {key: given[key] for key in ("type", "enum", "default") if key in given}
        parameters.append(
            {"name": name, "in": "query", "description": schema["description"], "schema": plain}
        )
    retry = {
        "name": "Idempotency-Key",
        "in": "header",
        "description": "A retry with the same key gets the stored answer, and logs nothing.",
        "schema": {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH},
    }
    sheet = {**_FILE, "description": "The order of each sample, keyed by `sample_id`."}
    form = {
        "type": "object",
        "required": [FILE_FIELD],
        "properties": {FILE_FIELD: _FILE, SHEET_FIELD: sheet},
    }
    content = {
        "application/json": {"schema": json_schema, "example": json_example},
        "text/plain": {"schema": {"type": "string"}, "example": text_example},
        "multipart/form-data": {"schema": form},
        "application/octet-stream": {"schema": _FILE},
    }
    body = {"required": True, "content": content}
    return {**NEEDS_KEY, "parameters": [*parameters, retry], "requestBody": body}
