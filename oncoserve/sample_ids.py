"""Settles which id each sample goes by. Samples are never mixed up."""

from collections import Counter
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from oncoserve.errors import InputError, quoted
from schemas.order import MAX_ID_LENGTH, Identifier

_SAMPLE_ID: TypeAdapter[str] = TypeAdapter(Identifier)


def name_samples(
    inside: Sequence[str | None], *, requested: str | None, file_stem: str | None
) -> list[str | None]:
    """`inside` has each sample's id as its file gives it; `requested` is the caller's."""
    if len(inside) > 1:
        if requested is not None:
            raise InputError(f"sample_id names one sample, and the input holds {len(inside)}.")
        if None in inside:
            raise InputError(f"Sample {inside.index(None) + 1} of {len(inside)} has no id.")
        return [_checked(sample_id) for sample_id in inside]
    own, requested = _checked(inside[0]), _checked(requested)
    if own and requested and own != requested:
        raise InputError(
            f"sample_id is {quoted(requested)}, but the input names its sample {quoted(own)}."
        )
    return [own or requested or _checked(file_stem)]


def check_distinct(sample_ids: Sequence[str | None]) -> None:
    if len(set(sample_ids)) == len(sample_ids):
        return
    for sample_id, count in Counter(sample_ids).items():
        if count > 1:
            raise InputError(
                f"Two samples are named {quoted(sample_id)}."
                if sample_id
                else "Several samples have no id. Give each file a name."
            )


def _checked(sample_id: str | None) -> str | None:
    if sample_id is None:
        return None
    if "\N{REPLACEMENT CHARACTER}" in sample_id:
        raise InputError(f"The sample id {quoted(sample_id)} is not UTF-8. Save it as UTF-8.")
    try:
        return _SAMPLE_ID.validate_python(sample_id)
    except ValidationError as error:
        raise InputError(
            f"The sample id {quoted(sample_id)} must have 1 to {MAX_ID_LENGTH} characters, "
            "and no control character."
        ) from error
