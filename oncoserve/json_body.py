"""Parses a JSON input within limits, losing nothing: numbers stay text, repeated keys stay."""

import json
import re
from collections.abc import Collection, Iterable

from oncoserve.errors import InputError, LimitError, quoted
from oncoserve.limits import MIB, Limits

Pairs = tuple[tuple[str, object], ...]

# Not `[Header]`, which opens Illumina's files.
_OPENING = re.compile(r"\s*(\{|\[\s*[\[\]{])")


def is_json(text: str) -> bool:
    return _OPENING.match(text) is not None


def parse_json(texts: Iterable[str], limits: Limits) -> object:
    """Objects come back as `Pairs`, and numbers as they were written."""
    pieces = []
    size = n_containers = 0
    for text in texts:
        size += len(text)
        n_containers += text.count("{") + text.count("[")
        if size > limits.json_bytes:
            raise LimitError(f"The JSON is over {limits.json_bytes // MIB} MiB. Send a table.")
        if n_containers > 3 * limits.samples:
            raise LimitError(f"The JSON has over {3 * limits.samples:,} objects and arrays.")
        pieces.append(text)
    try:
        return json.loads(
            "".join(pieces),
            object_pairs_hook=tuple,
            parse_float=str,
            parse_int=str,
            parse_constant=str,
        )
    except json.JSONDecodeError as error:
        cause = f"The JSON is not valid at column {error.colno}: {error.msg}."
        raise InputError(cause, line=error.lineno) from error
    except RecursionError as error:
        raise InputError("The JSON is nested too deeply.") from error


def fields_of(value: object, *, allowed: Collection[str], shape: str) -> dict[str, object]:
    """An object's fields. An unknown one is refused: a misspelt `sample_id` would be lost."""
    if not isinstance(value, tuple):
        raise InputError(shape)
    fields: dict[str, object] = {}
    for name, content in value:
        if name not in allowed or name in fields:
            raise InputError(f"The JSON has an unknown or repeated field {quoted(name)}. {shape}")
        fields[name] = content
    return fields
