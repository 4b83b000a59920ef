"""HL7 over MLLP: one connection and one acknowledgement for each message."""

import asyncio
import ssl
from urllib.parse import urlsplit

import hl7
from hl7.mllp import InvalidBlockError, open_hl7_connection

from oncoserve.errors import OncoserveError
from schemas.kinds import parse_prediction
from service.delivery.outbox import Parcel
from service.delivery.sender import Undelivered
from service.messages.hl7 import control_id, render_hl7
from service.messages.site import Site

_ACCEPTED = ("AA", "CA")
# HL7 v2.5.1, 2.9: these two fault the message itself. AR and CE may also mean "not now".
_FINAL = ("AE", "CR")
_PASSING = ("AR", "CE")


class Mllp:
    def __init__(self, url: str, site: Site) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname, parts.port
            if parts.scheme not in ("mllp", "mllps") or not (self._host and self._port):
                raise ValueError(url)
        except ValueError as error:
            raise OncoserveError(
                "ONCOSERVE_MLLP_URL must be mllp://HOST:PORT, or mllps://HOST:PORT for TLS."
            ) from error
        self._tls = ssl.create_default_context() if parts.scheme == "mllps" else None
        self._site = site

    async def send(self, parcel: Parcel) -> None:
        prediction = parse_prediction(parcel.answer)
        reply = await self._exchange(render_hl7(prediction, self._site))
        try:
            acknowledgement = hl7.parse(reply.decode(errors="replace").replace("\n", "\r"))
            code, of_message = acknowledgement["MSA.F1"], acknowledgement["MSA.F2"]
        except (hl7.HL7Exception, LookupError, AssertionError) as error:
            raise Undelivered("The reply is not an HL7 acknowledgement.") from error
        if of_message != control_id(prediction):
            raise Undelivered("The acknowledgement is for another message.")
        if code not in _ACCEPTED:
            shown = code if code in _FINAL + _PASSING else "an unknown code"
            raise Undelivered(f"The receiver answered {shown}.", is_final=code in _FINAL)

    async def _exchange(self, message: bytes) -> bytes:
        try:
            reader, writer = await open_hl7_connection(self._host, self._port, ssl=self._tls)
        except OSError as error:
            raise Undelivered(f"No connection: {error}") from error
        try:
            writer.writeblock(message)
            await writer.drain()
            return bytes(await reader.readblock())
        except (OSError, asyncio.IncompleteReadError, InvalidBlockError, ValueError) as error:
            raise Undelivered(f"No acknowledgement came ({type(error).__name__}).") from error
        finally:
            writer.close()
