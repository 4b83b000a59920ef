"""What the courier needs of a protocol."""

from typing import Protocol

from service.delivery.outbox import Parcel


class Undelivered(Exception):
    """Its message goes into the process's log, so it quotes nothing that the receiver said."""

    def __init__(self, why: str, *, is_final: bool = False) -> None:
        super().__init__(why)
        self.is_final = is_final


class Sender(Protocol):
    async def send(self, parcel: Parcel) -> None:
        """Returns once the receiver has accepted it."""
