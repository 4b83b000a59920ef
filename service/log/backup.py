"""Copies a SQLite log while it is in use. PostgreSQL has its own tools."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from service.log.database import DatabaseError
from service.log.tables import predictions


def back_up(engine: sa.Engine, target: Path) -> int:
    """Gives the number of predictions copied."""
    source = _file_of(engine)
    target.touch(mode=0o600, exist_ok=False)
    try:
        return _copy(source, target)
    except BaseException:
        target.unlink()
        raise


def restore(engine: sa.Engine, source: Path) -> int:
    target = _file_of(engine)
    with engine.connect() as connection:
        if connection.scalar(sa.select(predictions.c.position).limit(1)) is not None:
            raise DatabaseError(f"{target} holds predictions. Restore into a new ONCOSERVE_HOME.")
    return _copy(source, target)


def _file_of(engine: sa.Engine) -> Path:
    if engine.dialect.name != "sqlite":
        raise DatabaseError("This is for SQLite. For PostgreSQL, use pg_dump and pg_restore.")
    return Path(engine.url.database or "")


def _copy(source: Path, target: Path) -> int:
    try:
        with (
            closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(target)) as copy,
        ):
            original.execute("SELECT version_num FROM alembic_version")
            original.backup(copy)
            if (found := copy.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(found)
            return int(copy.execute("SELECT count(*) FROM predictions").fetchone()[0])
    except sqlite3.Error as error:
        raise DatabaseError(f"{source} can't be copied as a log of oncoserve: {error}") from error
