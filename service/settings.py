"""The operator's settings, from the environment."""

import os
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Self

from oncoserve.errors import OncoserveError
from oncoserve.home import home_from_environment
from service.messages.site import Site

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """docs/operations.md describes each."""

    home: Path
    database_url: str | None = field(default=None, repr=False)  # None is SQLite in `home`.
    default_models: tuple[str, ...] = ()  # Empty is every methylation model.
    retention_days: float = 0  # 0 is for ever.
    rate_limit: float = 60_000  # Requests a minute, for each key. 0 is no limit.
    queue_size: float = 256
    queue_seconds: float = 120
    upload_seconds: float = 1800
    stall_seconds: float = 30
    spool_mib: float = 8192
    webhook_url: str | None = field(default=None, repr=False)
    webhook_secrets: tuple[str, ...] = field(default=(), repr=False)
    mllp_url: str | None = None
    deliver_clients: tuple[str, ...] = ()  # Empty is every client.
    retry_hours: float = 72
    site: Site = field(default_factory=Site)
    # These two come from the command line.
    workers: int = 1
    no_auth: bool = False

    @classmethod
    def from_environment(cls) -> Self:
        return cls(
            home=home_from_environment(),
            database_url=_text("DATABASE_URL"),
            default_models=_names("DEFAULT_MODELS"),
            retention_days=_number("RETENTION_DAYS", cls.retention_days),
            rate_limit=_number("RATE_LIMIT", cls.rate_limit),
            queue_size=_number("QUEUE_SIZE", cls.queue_size),
            queue_seconds=_number("QUEUE_SECONDS", cls.queue_seconds),
            upload_seconds=_number("UPLOAD_SECONDS", cls.upload_seconds),
            stall_seconds=_number("STALL_SECONDS", cls.stall_seconds),
            spool_mib=_number("SPOOL_MIB", cls.spool_mib),
            webhook_url=_text("WEBHOOK_URL"),
            webhook_secrets=_names("WEBHOOK_SECRET"),
            mllp_url=_text("MLLP_URL"),
            deliver_clients=_names("DELIVER_CLIENTS"),
            retry_hours=_number("RETRY_HOURS", cls.retry_hours),
            site=Site.from_environment(),
        )


def _text(name: str) -> str | None:
    return os.environ.get(f"ONCOSERVE_{name}", "").strip() or None


def _names(name: str) -> tuple[str, ...]:
    return tuple((_text(name) or "").replace(",", " ").split())


def _number(name: str, default: float) -> float:
    try:
        number = float(_text(name) or default)
    except ValueError:
        number = -1
    if not 0 <= number < inf:
        raise OncoserveError(f"ONCOSERVE_{name} must be a number, 0 or more.")
    return number
