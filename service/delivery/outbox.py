"""The outbox's rows. A result is queued in its prediction's transaction, so none is lost."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from schemas.api import Delivery
from service.log.database import writing
from service.log.tables import outbox, predictions

UNDELIVERED = ("pending", "failed")
ATTEMPT_SECONDS = 15
# If a worker dies in an attempt, another takes the row after this.
_LEASE = timedelta(seconds=2 * ATTEMPT_SECONDS)
_LONGEST_WAIT_SECONDS = 600


@dataclass(frozen=True)
class Parcel:
    position: int
    attempt: int
    queued_at: datetime
    prediction_id: str
    answer: str


def enqueue(connection: sa.Connection, deliveries: Iterable[tuple[str, str]]) -> None:
    """Each is a prediction's id and a destination."""
    fresh = _fresh()
    rows = [{**fresh, "prediction_id": id_, "destination": to} for id_, to in deliveries]
    connection.execute(outbox.insert(), rows)


def claim(engine: sa.Engine, destination: str) -> Parcel | None:
    """The row that has been due the longest. No other worker gets it during the lease."""
    due = (
        sa.select(outbox, predictions.c.answer)
        .join_from(outbox, predictions)
        .where(outbox.c.state == "pending", outbox.c.destination == destination)
        .where(outbox.c.next_attempt_at <= datetime.now(UTC))
        .order_by(outbox.c.next_attempt_at, outbox.c.position)
        .limit(1)
    )
    # An idle outbox takes no write lock.
    with engine.connect() as connection:
        if connection.execute(due).first() is None:
            return None
    with writing(engine) as connection:
        if (row := connection.execute(due).first()) is None:
            return None
        parcel = Parcel(
            row.position, row.attempts + 1, row.queued_at, row.prediction_id, row.answer
        )
        lease = {"attempts": parcel.attempt, "next_attempt_at": datetime.now(UTC) + _LEASE}
        connection.execute(outbox.update().where(outbox.c.position == row.position).values(lease))
    return parcel


def settle(engine: sa.Engine, parcel: Parcel, state: str, error: str | None) -> None:
    wait = min(2 ** min(parcel.attempt - 1, 20), _LONGEST_WAIT_SECONDS) * random.uniform(0.8, 1)
    again_at = datetime.now(UTC) + timedelta(seconds=wait)
    this = outbox.update().where(outbox.c.position == parcel.position, outbox.c.state == "pending")
    with writing(engine) as connection:
        connection.execute(this.values(state=state, last_error=error, next_attempt_at=again_at))


def list_deliveries(connection: sa.Connection, state: str | None, limit: int) -> list[Delivery]:
    """With no `state`, all that are not delivered."""
    wanted = outbox.c.state.in_([state] if state else UNDELIVERED)
    query = sa.select(outbox).where(wanted).order_by(outbox.c.position.desc()).limit(limit)
    return [Delivery.model_validate(dict(row)) for row in connection.execute(query).mappings()]


def resend(connection: sa.Connection, prediction_id: str | None) -> int:
    """Queues every failure again, or one prediction whatever its state."""
    wanted = (
        outbox.c.prediction_id == prediction_id if prediction_id else outbox.c.state == "failed"
    )
    return connection.execute(outbox.update().where(wanted).values(_fresh())).rowcount


def count_undelivered(connection: sa.Connection) -> dict[tuple[str, str], int]:
    kind = (outbox.c.destination, outbox.c.state)
    query = sa.select(*kind, sa.func.count()).where(outbox.c.state.in_(UNDELIVERED))
    return {(to, state): n for to, state, n in connection.execute(query.group_by(*kind))}


def _fresh() -> dict[str, object]:
    now = datetime.now(UTC)
    return {"state": "pending", "attempts": 0, "queued_at": now, "next_attempt_at": now}
