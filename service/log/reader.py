"""Reads stored answers back, exactly as they were sent."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from oncoserve.errors import NotFoundError, quoted
from service.log.tables import predictions


@dataclass(frozen=True)
class Page:
    answers: list[str]
    next_cursor: int | None


def find_answer(engine: sa.Engine, prediction_id: str) -> str:
    answer = None
    if prediction_id.isprintable():  # PostgreSQL refuses to be asked for a NUL.
        with engine.connect() as connection:
            query = sa.select(predictions.c.answer).where(predictions.c.id == prediction_id)
            answer = connection.scalar(query)
    if answer is None:
        raise NotFoundError(f"No prediction has the id {quoted(prediction_id)}.")
    return str(answer)


def list_answers(
    engine: sa.Engine,
    *,
    sample_id: str | None,
    model: str | None,
    status: str | None,
    since: datetime | None,
    cursor: int,
    limit: int,
) -> Page:
    """Oldest first, from after `cursor`."""
    columns = predictions.c
    query = sa.select(columns.position, columns.answer).where(columns.position > cursor)
    for name, value in (("sample_id", sample_id), ("model_name", model), ("status", status)):
        if value is not None:
            query = query.where(columns[name] == value)
    if since is not None:
        query = query.where(columns.created_at >= since)
    with engine.connect() as connection:
        rows = connection.execute(query.order_by(columns.position).limit(limit + 1)).all()
    next_cursor = rows[limit - 1].position if len(rows) > limit else None
    return Page([row.answer for row in rows[:limit]], next_cursor)


def check_readable(engine: sa.Engine) -> None:
    with engine.connect() as connection:
        connection.execute(sa.select(predictions.c.position).limit(1)).all()
