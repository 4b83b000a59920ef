"""API keys. Each belongs to a named client, and only its hash is stored."""

import hashlib
import os
import re
import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from oncoserve.errors import InputError, NotFoundError, quoted
from service.log.database import writing
from service.log.tables import api_keys

KEY_REFUSED = "This key is unknown or revoked."
FIRST_CLIENT = "admin"
FIRST_KEY_FILE = "admin.key"
ID_LENGTH = 12

_VALID = sa.select(api_keys).where(api_keys.c.revoked_at.is_(None))
_VALID_BY_HASH = _VALID.where(api_keys.c.sha256 == sa.bindparam("sha256"))


@dataclass(frozen=True)
class Caller:
    client: str
    scopes: frozenset[str]
    key_sha256: str | None = None  # None under --no-auth.

    def may(self, scope: str) -> bool:
        implied = {"admin", "read-all"} if scope == "read" else {"admin"}
        return scope in self.scopes or not implied.isdisjoint(self.scopes)


# No client can have this name.
ANYONE = Caller("(no key)", frozenset({"admin"}))


def hash_of(key: str) -> str:
    """A key has 256 random bits, so it needs no salt and no slow hash."""
    return hashlib.sha256(key.encode()).hexdigest()


def create_key(connection: sa.Connection, client: str, scopes: Iterable[str]) -> str:
    if not re.fullmatch(r"\w[\w .@-]{0,63}", client):
        raise InputError("A client's name has up to 64 letters, digits, spaces and . _ @ -")
    key = f"onco_{secrets.token_hex(32)}"
    row = {"sha256": hash_of(key), "client": client, "scopes": " ".join(sorted(set(scopes)))}
    connection.execute(api_keys.insert().values(**row, created_at=datetime.now(UTC)))
    return key


def find_key(connection: sa.Connection, sha256: str) -> Caller | None:
    row = connection.execute(_VALID_BY_HASH, {"sha256": sha256}).first()
    return None if row is None else Caller(row.client, frozenset(row.scopes.split()), sha256)


def revoked_among(connection: sa.Connection, callers: Collection[Caller]) -> set[Caller]:
    return {c for c in callers if c.key_sha256 and find_key(connection, c.key_sha256) is None}


def list_keys(connection: sa.Connection) -> Sequence[sa.Row[Any]]:
    return connection.execute(sa.select(api_keys).order_by(api_keys.c.created_at)).all()


def revoke_keys(connection: sa.Connection, client: str, key_id: str | None = None) -> int:
    """All of the client's keys, or the one whose id is given."""
    update = api_keys.update().where(api_keys.c.client == client, api_keys.c.revoked_at.is_(None))
    if key_id is not None:
        update = update.where(sa.func.substr(api_keys.c.sha256, 1, ID_LENGTH) == key_id)
    n_revoked = connection.execute(update.values(revoked_at=datetime.now(UTC))).rowcount
    if not n_revoked:
        raise NotFoundError(f"The client {quoted(client)} has no such key in use.")
    return n_revoked


def _make_first_key(engine: sa.Engine, home: Path) -> None:
    """Once for a database: revoking this key does not bring a new one."""
    with writing(engine) as connection:
        if connection.scalar(sa.select(sa.exists().where(api_keys.c.client == FIRST_CLIENT))):
            return
        key = create_key(connection, FIRST_CLIENT, ["admin"])
        # Written before the commit, so that the key is never in use and lost.
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = home / FIRST_KEY_FILE
        path.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            print(key, file=file, flush=True)
            os.fsync(file.fileno())


def first_key(engine: sa.Engine, home: Path) -> str | None:
    """It is made if it never was. None if its file is gone, or if it was revoked."""
    _make_first_key(engine, home)
    path = home / FIRST_KEY_FILE
    key = path.read_text().strip() if path.exists() else ""
    with engine.connect() as connection:
        return key if find_key(connection, hash_of(key)) else None
