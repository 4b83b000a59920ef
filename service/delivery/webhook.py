"""Signed webhooks, after the Standard Webhooks specification."""

import hmac
import json
import ssl
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from http import HTTPStatus

import httpx

from oncoserve.errors import OncoserveError
from service.delivery.outbox import Parcel
from service.delivery.sender import Undelivered

_LEAST_SECRET_BYTES = 24


class Webhook:
    def __init__(self, url: str, secrets: Sequence[str]) -> None:
        """With several secrets, each signs: a receiver can then change over at leisure."""
        self._url = _checked_url(url)
        self._secrets = [_secret(text) for text in secrets or [""]]
        self._tls = ssl.create_default_context()

    async def send(self, parcel: Parcel) -> None:
        created_at = json.loads(parcel.answer)["created_at"]
        body = f'{{"type":"prediction.created","timestamp":"{created_at}","data":{parcel.answer}}}'
        now = str(int(time.time()))
        signed = f"{parcel.prediction_id}.{now}.{body}".encode()
        signatures = (b64encode(hmac.digest(secret, signed, "sha256")) for secret in self._secrets)
        headers = {
            "content-type": "application/json",
            "webhook-id": parcel.prediction_id,
            "webhook-timestamp": now,
            "webhook-signature": " ".join(f"v1,{each.decode()}" for each in signatures),
        }
        try:
            # No proxy from the environment and no redirect: results go where the operator said.
            async with (
                httpx.AsyncClient(verify=self._tls, trust_env=False, timeout=None) as client,
                client.stream("POST", self._url, content=body, headers=headers) as response,
            ):
                status = response.status_code
        except httpx.ConnectError as error:
            raise Undelivered(f"No connection: {error}") from error
        except httpx.HTTPError as error:
            raise Undelivered(f"The connection broke ({type(error).__name__}).") from error
        if not response.is_success:
            raise Undelivered(
                f"The receiver answered {status}.", is_final=status == HTTPStatus.GONE
            )


def _checked_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise OncoserveError("ONCOSERVE_WEBHOOK_URL must be an http:// or https:// URL.")
    return url


def _secret(text: str) -> bytes:
    try:
        secret = b64decode(text.removeprefix("whsec_"), validate=True)
    except ValueError:
        secret = b""
    if len(secret) < _LEAST_SECRET_BYTES:
        raise OncoserveError(
            f"ONCOSERVE_WEBHOOK_SECRET must be whsec_ and {_LEAST_SECRET_BYTES} or more bytes in "
            'base64. Make one with: echo "whsec_$(openssl rand -base64 32)"'
        )
    return secret
