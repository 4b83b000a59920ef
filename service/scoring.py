"""From received requests to entries for the log. Requests that come together share a graph run."""

from collections.abc import Iterable
from dataclasses import dataclass
from traceback import clear_frames
from typing import Literal

import sqlalchemy as sa

from oncoserve.errors import InputError, NotFoundError
from oncoserve.methylation.classifier import ProfileRequest, Reading, score_readings
from oncoserve.scored import Scored
from oncoserve.sequences.sniff import holds_sequences
from schemas.prediction import Prediction
from schemas.requests import ProfileOptions, SequenceOptions
from service.access.keys import KEY_REFUSED, Caller, revoked_among
from service.catalogue import Catalogue, Models
from service.log.entries import Entry, make_entry
from service.log.replays import Claim, find_replay
from service.orders import add_orders
from service.refusal import Refusal
from service.uploads import Upload

Kind = Literal["profiles", "sequences"]
Replay = list[str]

_SAMPLES_PER_BATCH = 256


@dataclass
class Job:
    caller: Caller
    kind: Kind | None  # None lets the first file's content decide.
    options: SequenceOptions
    upload: Upload
    idempotency_key: str | None
    claim: Claim | None = None


def score_jobs(
    engine: sa.Engine, catalogue: Catalogue, jobs: list[Job]
) -> list[Entry | Replay | Exception]:
    """For as many of the first jobs as make a batch. One job's error is not the others'."""
    outcomes: dict[int, Entry | Replay | Exception] = {}
    readings: dict[int, Reading] = {}
    n_samples = 0
    for number, job in enumerate(jobs):
        try:
            found = _replay_or_begin(engine, catalogue.models, job)
        except Exception as error:
            outcomes[number] = _emptied(error)
            continue
        if isinstance(found, Reading):
            readings[number] = found
            n_samples += found.n_samples
        else:
            outcomes[number] = found
            n_samples += len(found.rows if isinstance(found, Entry) else found)
        if n_samples >= _SAMPLES_PER_BATCH:
            break
    for number, results in zip(readings, score_readings(list(readings.values())), strict=True):
        try:
            outcomes[number] = _entry(jobs[number], results)
        except Exception as error:
            outcomes[number] = _emptied(error)
    return [outcomes[number] for number in range(len(outcomes))]


def _emptied(error: Exception) -> Exception:
    """Its frames hold the input, and it may lie in a cycle until the next collection."""
    cause: BaseException | None = error
    while cause:
        clear_frames(cause.__traceback__)
        cause = cause.__context__
    return error


def _replay_or_begin(engine: sa.Engine, models: Models, job: Job) -> Replay | Reading | Entry:
    if not job.upload.is_live:
        return _replay(engine, job) or _begin(models, job)
    # A retry is known by its digest, which a live upload has only once it is read.
    try:
        begun = _begin(models, job)
    except (InputError, NotFoundError):
        if earlier := _replay(engine, job):
            return earlier
        raise
    return _replay(engine, job) or begun


def _replay(engine: sa.Engine, job: Job) -> Replay | None:
    if job.idempotency_key is None:
        return None
    upload = job.upload
    # What a retry must repeat. Not the body's bytes: a multipart boundary is new each time.
    request = [
        job.kind,
        job.options.model_dump(mode="json", exclude_defaults=True),
        [(source.name, source.digest) for source in upload.sources],
        upload.sheet and upload.sheet.digest,
    ]
    job.claim = Claim.of(job.caller.client, job.idempotency_key, request)
    with engine.connect() as connection:
        if revoked_among(connection, [job.caller]):
            raise Refusal(401, KEY_REFUSED)
        return find_replay(connection, job.claim)


def _begin(models: Models, job: Job) -> Reading | Entry:
    sources, options = job.upload.sources, job.options
    if isinstance(options, ProfileOptions) and (job.kind or not holds_sequences(sources[0])):
        asked = ProfileRequest(
            model=options.model,
            sample_id=options.sample_id,
            assume_tumour=options.assume_tumour,
            scale=options.scale,
        )
        return models.profiles.read(sources, asked)
    results = models.sequences.classify(sources, model=options.model, sample_id=options.sample_id)
    return _entry(job, results)


def _entry(job: Job, results: Iterable[Scored[Prediction]]) -> Entry:
    return make_entry(add_orders(results, job.options, job.upload.sheet), job.caller, job.claim)
