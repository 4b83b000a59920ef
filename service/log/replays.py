"""`Idempotency-Key`: a retry gets the stored answer, and logs nothing."""

import hashlib
import json
from dataclasses import dataclass
from itertools import islice
from typing import Self

import sqlalchemy as sa

from service.log.tables import predictions, replays
from service.refusal import Refusal

_IDS_PER_QUERY = 10_000


@dataclass(frozen=True)
class Claim:
    """A client's key, and the request that it came with."""

    key_sha256: str
    request_sha256: str

    @classmethod
    def of(cls, client: str, key: str, request: object) -> Self:
        return cls(_digest([client, key]), _digest(request))


def find_replay(connection: sa.Connection, claim: Claim) -> list[str] | None:
    """The answers that were first given under this key, if any."""
    query = sa.select(replays).where(replays.c.key_sha256 == claim.key_sha256)
    if (first := connection.execute(query).first()) is None:
        return None
    if first.request_sha256 != claim.request_sha256:
        raise Refusal(422, "This Idempotency-Key was used with another body, path, query or order.")
    ids = first.prediction_ids.split()
    answers: dict[str, str] = {}
    unread = iter(ids)
    while some := list(islice(unread, _IDS_PER_QUERY)):
        stored = sa.select(predictions.c.id, predictions.c.answer).where(predictions.c.id.in_(some))
        answers |= {row.id: row.answer for row in connection.execute(stored)}
    if len(answers) < len(ids):
        raise Refusal(410, "The answer to this Idempotency-Key was erased.")
    return [answers[prediction_id] for prediction_id in ids]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
