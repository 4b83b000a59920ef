"""Confirmed diagnoses, and how each model has done against them."""

from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sa

from schemas.api import Feedback, Period
from schemas.requests import Diagnosis
from service.access.keys import Caller
from service.log.reader import find_row, visible_to
from service.log.tables import feedback, predictions


def add_feedback(
    connection: sa.Connection, caller: Caller, prediction_id: str, given: Diagnosis
) -> Feedback:
    label = find_row(connection, caller, prediction_id).label
    added = Feedback(
        **dict(given),
        prediction_id=prediction_id,
        created_at=datetime.now(UTC),
        client=caller.client,
        agrees=None if label is None else _words(label) == _words(given.diagnosis),
    )
    connection.execute(feedback.insert().values(**dict(added)))
    return added


def list_feedback(connection: sa.Connection, caller: Caller, prediction_id: str) -> list[Feedback]:
    find_row(connection, caller, prediction_id)
    query = sa.select(feedback).where(feedback.c.prediction_id == prediction_id)
    rows = connection.execute(query.order_by(feedback.c.position)).mappings()
    return [Feedback.model_validate(dict(row)) for row in rows]


def performance(
    connection: sa.Connection, caller: Caller, model: str, by: Literal["day", "month"] = "month"
) -> list[Period]:
    """Of the predictions that the caller may read. The last diagnosis given for each counts."""
    time: sa.ColumnElement[Any] = predictions.c.created_at
    if connection.dialect.name == "postgresql":
        time = sa.func.to_char(sa.func.timezone("UTC", time), "YYYY-MM-DD")
    last = sa.select(feedback.c.agrees).where(feedback.c.prediction_id == predictions.c.id)
    each = (
        sa.select(
            sa.func.substr(time, 1, len("2000-01-01" if by == "day" else "2000-01")).label(
                "period"
            ),
            predictions.c.model_version.label("version"),
            predictions.c.label,
            predictions.c.coverage,
            last.order_by(feedback.c.position.desc()).limit(1).scalar_subquery().label("agrees"),
        )
        .where(predictions.c.model_name == model, visible_to(caller))
        .subquery()
    ).c
    query = sa.select(
        each.period,
        each.version,
        sa.func.count(),
        sa.func.count(each.label),
        sa.func.avg(each.coverage),
        sa.func.count(each.agrees),
        sa.func.count().filter(each.agrees),
    )
    rows = connection.execute(query.group_by(each.period, each.version).order_by(each.period))
    return [
        Period(
            period=period,
            version=version,
            n_predictions=n,
            no_call_rate=round(1 - n_calls / n, 4),
            mean_coverage=None if coverage is None else round(coverage, 4),
            n_confirmed_calls=n_confirmed,
            agreement=round(n_agreeing / n_confirmed, 4) if n_confirmed else None,
        )
        for period, version, n, n_calls, coverage, n_confirmed, n_agreeing in rows
    ]


def _words(label: str) -> list[str]:
    return label.casefold().replace("tumor", "tumour").split()
