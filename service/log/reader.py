"""Reads stored answers back, exactly as they were sent."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from oncoserve.errors import NotFoundError, quoted
from schemas.order import ID_FIELDS
from schemas.requests import LogFilter
from service.access.keys import Caller
from service.log.tables import predictions

_FILTERS = {
    **{name: name for name in (*ID_FIELDS, "status")},
    "model": "model_name",
}


@dataclass(frozen=True)
class Page:
    answers: list[str]
    next_cursor: str | None  # After the last answer; None on an empty page.
    has_more: bool


def visible_to(caller: Caller) -> sa.ColumnElement[bool]:
    return sa.true() if caller.may("read-all") else predictions.c.client == caller.client


def find_row(connection: sa.Connection, caller: Caller, prediction_id: str) -> sa.Row[Any]:
    """Another client's prediction is as one that does not exist."""
    row = None
    if prediction_id.isprintable():  # PostgreSQL refuses to be asked for a NUL.
        query = sa.select(predictions).where(predictions.c.id == prediction_id, visible_to(caller))
        row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"No prediction has the id {quoted(prediction_id)}.")
    return row


def find_page(connection: sa.Connection, caller: Caller, asked: LogFilter) -> Page:
    position = predictions.c.position
    query = sa.select(position, predictions.c.answer).where(visible_to(caller))
    for name, column in _FILTERS.items():
        if (value := getattr(asked, name)) is not None:
            query = query.where(predictions.c[column] == value)
    if asked.since is not None:
        query = query.where(predictions.c.created_at >= asked.since)
    if asked.cursor is not None:
        cursor = int(asked.cursor)
        query = query.where(position < cursor if asked.newest_first else position > cursor)
    query = query.order_by(position.desc() if asked.newest_first else position)
    rows = connection.execute(query.limit(asked.limit + 1)).all()
    page = rows[: asked.limit]
    return Page(
        [row.answer for row in page],
        next_cursor=str(page[-1].position) if page else None,
        has_more=len(rows) > len(page),
    )
