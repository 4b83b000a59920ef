"""Deletes predictions, with their feedback and deliveries: for a sample, or by age."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from service.log.database import writing
from service.log.tables import outbox, predictions, replays
from service.refusal import Refusal

_ROWS_AT_ONCE = 2000


def erase_sample(engine: sa.Engine, sample_id: str) -> int:
    """Gives the number of predictions erased. Running it again finishes an interrupted one."""
    with writing(engine) as connection:
        erased = connection.execute(
            predictions.delete().where(predictions.c.sample_id == sample_id)
        )
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            # `secure_delete` misses copies that moving a row between pages left behind.
            connection.exec_driver_sql("VACUUM")
            is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if is_busy:
            raise Refusal(
                503, "A reader keeps old rows in SQLite's journal. Erase again.", retry_after=5
            )
    return erased.rowcount


def expire(engine: sa.Engine, *, days: float) -> bool:
    """Deletes some of what is older, except what awaits delivery. True if there may be more."""
    cutoff = datetime.now(UTC) - timedelta(days=min(days, 100_000))
    is_awaited = sa.exists().where(
        outbox.c.prediction_id == predictions.c.id, outbox.c.state == "pending"
    )
    old = sa.select(predictions.c.position).where(predictions.c.created_at < cutoff, ~is_awaited)
    with writing(engine) as connection:
        connection.execute(replays.delete().where(replays.c.created_at < cutoff))
        some = predictions.c.position.in_(old.limit(_ROWS_AT_ONCE).correlate(None))
        return connection.execute(predictions.delete().where(some)).rowcount == _ROWS_AT_ONCE
