"""The log's tables. `migrations/` builds them."""

from datetime import UTC, datetime

import sqlalchemy as sa


class UtcDateTime(sa.TypeDecorator[datetime]):
    """SQLite drops a time's zone, so times go in as UTC and get it back on the way out."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

bundles = sa.Table(
    "bundles",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("first_served_at", UtcDateTime, nullable=False),
)

bundle_files = sa.Table(
    "bundle_files",
    metadata,
    sa.Column("bundle_sha256", sa.ForeignKey(bundles.c.sha256), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

predictions = sa.Table(
    "predictions",
    metadata,
    # In order of commit, and never used twice: the paging cursor.
    sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("created_at", UtcDateTime, nullable=False, index=True),
    sa.Column("sample_id", sa.Text, index=True),
    sa.Column("model_name", sa.Text, nullable=False),
    sa.Column("model_version", sa.Text, nullable=False),
    sa.Column("model_sha256", sa.ForeignKey(bundles.c.sha256), nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("label", sa.Text),
    sa.Column("input_digest", sa.Text, nullable=False),
    # The row that the graph was given: little-endian float32, NaN where missing.
    sa.Column("inputs", sa.LargeBinary),
    # The JSON as it was sent, with the scores and the QC. Text, so that it comes back unchanged.
    sa.Column("answer", sa.Text, nullable=False),
    sqlite_autoincrement=True,
)
