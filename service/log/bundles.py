"""Bundles in the database: each that has served, and those that the operator installed."""

from collections.abc import Mapping
from datetime import UTC, datetime

import sqlalchemy as sa

from oncoserve.bundles import Bundle, parse_bundle
from oncoserve.errors import BundleError, NotFoundError, quoted
from oncoserve.registry import highest_versions
from schemas.manifest import Manifest
from service.log.tables import added_models, bundle_files, bundles


def keep_bundle(connection: sa.Connection, bundle: Bundle[Manifest]) -> None:
    ref = bundle.ref
    if connection.scalar(sa.select(sa.exists().where(bundles.c.sha256 == ref.sha256))):
        return
    connection.execute(bundles.insert().values(**dict(ref), kept_at=datetime.now(UTC)))
    connection.execute(
        bundle_files.insert(),
        [
            {"bundle_sha256": ref.sha256, "name": name, "content": content}
            for name, content in bundle.files.items()
        ],
    )


def load_bundle(connection: sa.Connection, sha256: str) -> Bundle[Manifest]:
    query = sa.select(bundle_files).where(bundle_files.c.bundle_sha256 == sha256)
    files = {row.name: row.content for row in connection.execute(query)}
    return parse_bundle(files.__getitem__)


def added(connection: sa.Connection) -> dict[tuple[str, str], str | None]:
    """The checksum for each name and version; None for one that was removed."""
    return {
        (row.name, row.version): None if row.is_removed else row.sha256
        for row in connection.execute(sa.select(added_models))
    }


def serving(checksums: Mapping[tuple[str, str], str | None]) -> dict[str, str]:
    """Of what `added` gives, the checksum that serves under each name."""
    return highest_versions({key: sha256 for key, sha256 in checksums.items() if sha256})


def add_model(connection: sa.Connection, bundle: Bundle[Manifest]) -> None:
    ref = bundle.ref
    this = _version(ref.name, ref.version)
    known = connection.scalar(sa.select(added_models.c.sha256).where(this))
    if known is None:
        keep_bundle(connection, bundle)
        connection.execute(added_models.insert().values(**dict(ref), is_removed=False))
    elif known == ref.sha256:
        connection.execute(added_models.update().where(this).values(is_removed=False))
    else:
        raise BundleError(
            f"Another bundle was installed as {ref.name} version {ref.version}, and a version "
            "never changes. Give this one a new version."
        )


def remove_model(connection: sa.Connection, name: str, version: str) -> None:
    """The bundle is kept, so that its predictions still render."""
    update = added_models.update().where(_version(name, version)).values(is_removed=True)
    if not connection.execute(update).rowcount:
        raise NotFoundError(f"No added model is {quoted(name)} version {quoted(version)}.")


def _version(name: str, version: str) -> sa.ColumnElement[bool]:
    return (added_models.c.name == name) & (added_models.c.version == version)
