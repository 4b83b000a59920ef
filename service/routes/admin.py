"""Erasure and the outbox, for a key with the scope `admin`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from schemas.api import Affected, Deliveries
from schemas.order import Identifier
from schemas.requests import DeliveryState, Strict
from service.access.callers import Admin
from service.delivery.outbox import list_deliveries, resend
from service.log.database import writing
from service.log.erasure import erase_sample
from service.runtime import runtime_of

router = APIRouter(tags=["Administration"])


class Erasure(Strict):
    sample_id: Identifier


class Resending(Strict):
    prediction_id: Identifier | None = None


@router.delete("/v1/predictions")
def erase(request: Request, _: Admin, asked: Annotated[Erasure, Query()]) -> Affected:
    """Erases every client's predictions of a sample, with their feedback and deliveries."""
    return Affected(count=erase_sample(runtime_of(request).engine, asked.sample_id))


@router.get("/v1/deliveries")
def get_deliveries(
    request: Request,
    _: Admin,
    state: DeliveryState | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> Deliveries:
    """The outbox. With no `state`, all that is pending or has failed."""
    with runtime_of(request).engine.connect() as connection:
        return Deliveries(deliveries=list_deliveries(connection, state, limit))


@router.post("/v1/deliveries/resend")
def resend_deliveries(request: Request, _: Admin, asked: Annotated[Resending, Query()]) -> Affected:
    """Queues every failed delivery again, or those of one prediction."""
    with writing(runtime_of(request).engine) as connection:
        return Affected(count=resend(connection, asked.prediction_id))
