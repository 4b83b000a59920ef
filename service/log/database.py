"""Opens SQLite or PostgreSQL with durable commits, and brings its tables up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock

from oncoserve.errors import OncoserveError
from service.settings import Settings

_WRITE_LOCK = int.from_bytes(b"oncoserv")
_WAIT_SECONDS = 10
_POSTGRESQL_BEGIN = f"""SELECT
    -- A server tuned for speed may answer before the commit is on disk.
    set_config('synchronous_commit', 'on', true),
    -- A frozen replica must not hold up the others for good.
    set_config('idle_in_transaction_session_timeout', '{3 * _WAIT_SECONDS}s', true),
    set_config('lock_timeout', '{_WAIT_SECONDS}s', true),
    pg_advisory_xact_lock({_WRITE_LOCK})"""


class DatabaseError(OncoserveError):
    """The database can't be opened, read or written."""


def open_database(settings: Settings) -> sa.Engine:
    """Safe to call from several workers at once."""
    url = _url(settings)
    lock: AbstractContextManager[object] = nullcontext()
    if url.drivername == "sqlite":
        path = Path(url.database or "")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives its journal files the same mode.
        if not path.exists():
            path.touch(mode=0o600)
        # The first switch to WAL fails, and does not wait, if another worker is making it too.
        lock = FileLock(f"{path}.lock", mode=0o600)
        engine = sa.create_engine(
            url, hide_parameters=True, connect_args={"timeout": _WAIT_SECONDS}
        )
        sa.event.listen(engine, "connect", _prepare_sqlite)
    else:
        engine = sa.create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=True,
            pool_timeout=_WAIT_SECONDS,
            # A server that has vanished would otherwise hold a request for a quarter of an hour.
            connect_args={
                "connect_timeout": _WAIT_SECONDS,
                "tcp_user_timeout": 1000 * _WAIT_SECONDS,
                "keepalives_idle": _WAIT_SECONDS,
                "keepalives_interval": 2,
                "client_encoding": "utf8",
            },
        )
    config = Config()
    config.set_main_option("script_location", "migrations:.")
    try:
        with lock, writing(engine) as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except CommandError as error:
        raise DatabaseError(f"{url} is from a newer release of oncoserve. {error}") from error
    except sa.exc.DBAPIError as error:
        raise DatabaseError(f"{url} can't be opened: {error.orig}") from error
    return engine


@contextmanager
def database(settings: Settings | None = None) -> Iterator[sa.Engine]:
    """For a command: a failure is one message, which quotes no row."""
    engine = open_database(settings or Settings.from_environment())
    try:
        yield engine
    except sa.exc.SQLAlchemyError as error:
        raise DatabaseError(f"The database failed: {cause_of(error)}") from error
    finally:
        engine.dispose()


def cause_of(error: Exception) -> str:
    """Only the first line: PostgreSQL's details quote the row."""
    return str(error).partition("\n")[0]


@contextmanager
def writing(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A transaction that no other writer overlaps, so that rows are numbered in commit order."""
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(_POSTGRESQL_BEGIN)
        yield connection


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.home / "oncoserve.db"))
    try:
        url = sa.make_url(settings.database_url)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise DatabaseError(
        "ONCOSERVE_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
    )


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `writing` begins transactions itself.
    # On macOS only fullfsync reaches the disk.
    durable = ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON")
    for pragma in (*durable, "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
