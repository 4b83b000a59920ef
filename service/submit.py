"""A request's road: receive, score, add the order, commit, and only then answer."""

from collections.abc import Iterable, Sequence
from typing import Literal
from urllib.parse import parse_qsl

from pydantic import ValidationError
from starlette.requests import Request

from oncoserve.errors import InputError, quoted
from oncoserve.methylation.classifier import ProfileRequest
from oncoserve.scored import Scored
from oncoserve.sequences.sniff import holds_sequences
from schemas.prediction import Prediction
from schemas.requests import ProfileOptions, SequenceOptions
from service.access.keys import KEY_REFUSED, Caller, revoked_among
from service.catalogue import Models
from service.log.entries import Entry, make_entry
from service.log.replays import Claim, find_replay
from service.orders import add_orders
from service.problems import explain
from service.refusal import Refusal
from service.runtime import runtime_of
from service.uploads import Upload

Kind = Literal["profiles", "sequences"]

MAX_KEY_LENGTH = 255


async def submit(request: Request, caller: Caller, kind: Kind | None = None) -> list[str]:
    """Each answer's JSON. With no `kind`, the first file's content decides."""
    runtime = runtime_of(request)
    schema = SequenceOptions if kind == "sequences" else ProfileOptions
    # Bytes that are not UTF-8 become U+FFFD, which `_options` refuses.
    query = parse_qsl(request.scope["query_string"].decode(errors="replace"))
    options = _options(schema, query)
    key = _idempotency_key(request)

    def score() -> Entry | list[str]:
        claim = None
        if key is not None:
            claim = Claim.of(caller.client, key, _identity(kind, options, upload))
            with runtime.engine.connect() as connection:
                if revoked_among(connection, [caller]):
                    raise Refusal(401, KEY_REFUSED)
                if earlier := find_replay(connection, claim):
                    return earlier
        results = _classify(runtime.catalogue.models, kind, upload, options)
        return make_entry(add_orders(results, options, upload.sheet), caller, claim)

    with runtime.capacity.place():
        with Upload(runtime.capacity, runtime.settings) as upload:
            await upload.receive(request, fields=schema.model_fields)
            if fields := [(name, text.decode(errors="replace")) for name, text in upload.fields]:
                options = _options(schema, [*query, *fields])
            entry = await runtime.capacity.run(score)
        return await runtime.record(entry) if isinstance(entry, Entry) else entry


def _classify(
    models: Models, kind: Kind | None, upload: Upload, options: SequenceOptions
) -> Sequence[Scored[Prediction]]:
    sources = upload.sources
    if not isinstance(options, ProfileOptions) or (kind is None and holds_sequences(sources[0])):
        return models.sequences.classify(sources, model=options.model, sample_id=options.sample_id)
    asked = ProfileRequest(
        model=options.model,
        sample_id=options.sample_id,
        assume_tumour=options.assume_tumour,
        scale=options.scale,
    )
    return models.profiles.classify(sources, asked)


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


def _identity(kind: Kind | None, options: SequenceOptions, upload: Upload) -> object:
    """What a retry must repeat. Not the body's bytes: a multipart boundary is new each time."""
    return [
        kind,
        options.model_dump(mode="json", exclude_defaults=True),
        [(source.name, source.digest) for source in upload.sources],
        upload.sheet and upload.sheet.digest,
    ]
