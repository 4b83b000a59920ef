"""A request's road: receive, score, add the order, commit, and only then answer."""

from collections.abc import Iterable
from urllib.parse import parse_qsl

from pydantic import ValidationError
from starlette.requests import Request

from oncoserve.errors import InputError, quoted
from schemas.requests import ProfileOptions, SequenceOptions
from service.access.keys import Caller
from service.log.entries import Entry
from service.problems import explain
from service.runtime import runtime_of
from service.scoring import Job, Kind
from service.uploads import Upload

MAX_KEY_LENGTH = 255


async def submit(request: Request, caller: Caller, kind: Kind | None = None) -> list[str]:
    """Each answer's JSON. With no `kind`, the first file's content decides."""
    runtime = runtime_of(request)
    schema = SequenceOptions if kind == "sequences" else ProfileOptions
    # Bytes that are not UTF-8 become U+FFFD, which `_options` refuses.
    query = parse_qsl(request.scope["query_string"].decode(errors="replace"))
    options = _options(schema, query)
    key = _idempotency_key(request)

    with runtime.capacity.place():
        with Upload(request, runtime.capacity, runtime.settings) as upload:
            # With no `kind`, the start is read twice.
            await upload.receive(fields=schema.model_fields, may_be_live=kind == "profiles")
            if fields := [(name, text.decode(errors="replace")) for name, text in upload.fields]:
                options = _options(schema, [*query, *fields])
            entry = await runtime.score(Job(caller, kind, options, upload, key))
        return await runtime.record(entry) if isinstance(entry, Entry) else entry


def _options(schema: type[SequenceOptions], pairs: Iterable[tuple[str, str]]) -> SequenceOptions:
    """A blank value is one that was not given, as forms send them."""
    given: dict[str, str] = {}
    for name, value in pairs:
        if "\N{REPLACEMENT CHARACTER}" in value:
            raise InputError(f"The value of {quoted(name)} is not UTF-8.")
        if value and given.setdefault(name, value) != value:
            raise InputError(f"{quoted(name)} is given twice, with different values.")
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        raise InputError(explain(error.errors())) from error


def _idempotency_key(request: Request) -> str | None:
    key = request.headers.get("idempotency-key")
    # The IETF draft quotes the key, and most clients do not.
    if key is not None and not 0 < len(key := key.strip('"')) <= MAX_KEY_LENGTH:
        raise InputError(f"An Idempotency-Key has 1 to {MAX_KEY_LENGTH} characters.")
    return key
