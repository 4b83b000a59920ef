"""The operator's settings, from the environment."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, kw_only=True)
class Settings:
    home: Path
    database_url: str | None = None  # None is SQLite in `home`.
    default_models: tuple[str, ...] = ()  # Empty is every methylation model.
    allowed_hosts: tuple[str, ...] = LOOPBACK_HOSTS
    workers: int = 1

    @classmethod
    def from_environment(cls) -> Self:
        home = os.environ.get("ONCOSERVE_HOME") or platformdirs.user_data_dir("oncoserve", False)
        return cls(
            home=Path(home).expanduser().absolute(),
            database_url=os.environ.get("ONCOSERVE_DATABASE_URL") or None,
            default_models=_names("ONCOSERVE_DEFAULT_MODELS"),
            allowed_hosts=LOOPBACK_HOSTS + _names("ONCOSERVE_ALLOWED_HOSTS"),
            workers=int(os.environ.get("WEB_CONCURRENCY", "1")),
        )


def _names(variable: str) -> tuple[str, ...]:
    return tuple(os.environ.get(variable, "").replace(",", " ").split())
