"""Liveness and readiness."""

from fastapi import APIRouter, Request

from schemas.api import Health
from service.log.reader import check_readable
from service.runtime import runtime_of

router = APIRouter(tags=["Operations"])


@router.get("/health/live")
async def live() -> Health:
    """The process answers."""
    return Health()


@router.get("/health/ready")
def ready(request: Request) -> Health:
    """The models are loaded and the database answers."""
    check_readable(runtime_of(request).engine)
    return Health()
