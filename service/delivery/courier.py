"""Takes results from the outbox to their destinations, at least once each."""

import asyncio
import logging
from datetime import UTC, datetime

import sqlalchemy as sa

from service.delivery.outbox import ATTEMPT_SECONDS, Parcel, claim, settle
from service.delivery.sender import Sender, Undelivered
from service.settings import Settings

logger = logging.getLogger(__name__)


def configured_senders(settings: Settings) -> dict[str, Sender]:
    senders: dict[str, Sender] = {}
    if settings.webhook_url:
        from service.delivery.webhook import Webhook

        senders["webhook"] = Webhook(settings.webhook_url, settings.webhook_secrets)
    if settings.mllp_url:
        from service.delivery.mllp import Mllp

        senders["mllp"] = Mllp(settings.mllp_url, settings.site)
    return senders


class Courier:
    def __init__(self, engine: sa.Engine, settings: Settings) -> None:
        self.senders = configured_senders(settings)
        self._engine = engine
        self._settings = settings

    def destinations_of(self, client: str) -> list[str]:
        clients = self._settings.deliver_clients
        return [] if clients and client not in clients else list(self.senders)

    async def deliver_next(self, destination: str) -> bool:
        """False if nothing was due or the attempt failed: a receiver in trouble gets a pause."""
        parcel = await asyncio.to_thread(claim, self._engine, destination)
        if parcel is None:
            return False
        state, why = "delivered", None
        if failure := await self._attempt(destination, parcel):
            hours = (datetime.now(UTC) - parcel.queued_at).total_seconds() / 3600
            is_over = failure.is_final or hours >= self._settings.retry_hours
            state, why = "failed" if is_over else "pending", str(failure)
            fields = {"prediction_id": parcel.prediction_id, "state": state}
            logger.warning("Not delivered by %s: %s", destination, why, extra={"fields": fields})
        await asyncio.to_thread(settle, self._engine, parcel, state, why)
        return failure is None

    async def _attempt(self, destination: str, parcel: Parcel) -> Undelivered | None:
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                await self.senders[destination].send(parcel)
        except Undelivered as failure:
            return failure
        except TimeoutError:
            return Undelivered(f"No answer in {ATTEMPT_SECONDS} seconds.")
        except Exception as error:
            logger.exception("A fault in delivery.")
            return Undelivered(f"A fault in oncoserve ({type(error).__name__}).")
        return None
