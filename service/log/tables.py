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

_Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")

bundles = sa.Table(
    "bundles",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("kept_at", UtcDateTime, nullable=False),
)

bundle_files = sa.Table(
    "bundle_files",
    metadata,
    sa.Column("bundle_sha256", sa.ForeignKey(bundles.c.sha256), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# What the operator installed. Every worker and replica serves from this.
added_models = sa.Table(
    "added_models",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("version", sa.Text, primary_key=True),
    sa.Column("sha256", sa.ForeignKey(bundles.c.sha256), nullable=False),
    sa.Column("is_removed", sa.Boolean, nullable=False),
)

api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("client", sa.Text, nullable=False),
    sa.Column("scopes", sa.Text, nullable=False),
    sa.Column("created_at", UtcDateTime, nullable=False),
    sa.Column("revoked_at", UtcDateTime),
)

predictions = sa.Table(
    "predictions",
    metadata,
    # In order of commit, and never used twice: the paging cursor.
    sa.Column("position", _Serial, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("created_at", UtcDateTime, nullable=False, index=True),
    sa.Column("client", sa.Text, nullable=False),
    sa.Column("sample_id", sa.Text, index=True),
    sa.Column("accession", sa.Text),
    sa.Column("order_id", sa.Text),
    sa.Column("specimen_id", sa.Text),
    sa.Column("model_name", sa.Text, nullable=False),
    sa.Column("model_version", sa.Text, nullable=False),
    sa.Column("model_sha256", sa.ForeignKey(bundles.c.sha256), nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("label", sa.Text),
    # The share of the model's probes, or of the CDS, that was read.
    sa.Column("coverage", sa.Float),
    sa.Column("input_digest", sa.Text, nullable=False),
    # The row that the graph was given: little-endian float32, NaN where missing.
    sa.Column("inputs", sa.LargeBinary),
    # The JSON as it was sent, with the scores and the QC. Text, so that it comes back unchanged.
    sa.Column("answer", sa.Text, nullable=False),
    sa.Index("ix_predictions_client", "client", "position"),
    # Partial, so that a prediction with no order pays nothing for them.
    *(
        sa.Index(
            f"ix_predictions_{name}",
            name,
            sqlite_where=sa.column(name).is_not(None),
            postgresql_where=sa.column(name).is_not(None),
        )
        for name in ("accession", "order_id", "specimen_id")
    ),
    sqlite_autoincrement=True,
)


def _of_prediction() -> sa.Column[str]:
    """A row that is erased with its prediction."""
    target = sa.ForeignKey(predictions.c.id, ondelete="CASCADE")
    return sa.Column("prediction_id", target, nullable=False, index=True)


# Only digests and ids: clients put sample ids into their idempotency keys.
replays = sa.Table(
    "replays",
    metadata,
    sa.Column("key_sha256", sa.Text, primary_key=True),
    sa.Column("request_sha256", sa.Text, nullable=False),
    sa.Column("created_at", UtcDateTime, nullable=False, index=True),
    sa.Column("prediction_ids", sa.Text, nullable=False),
)

outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("position", _Serial, primary_key=True),
    _of_prediction(),
    sa.Column("destination", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("queued_at", UtcDateTime, nullable=False),
    sa.Column("next_attempt_at", UtcDateTime, nullable=False),
    sa.Column("last_error", sa.Text),
    sa.Index("ix_outbox_state", "state", "destination", "next_attempt_at"),
    sqlite_autoincrement=True,
)

feedback = sa.Table(
    "feedback",
    metadata,
    sa.Column("position", _Serial, primary_key=True),
    _of_prediction(),
    sa.Column("created_at", UtcDateTime, nullable=False),
    sa.Column("client", sa.Text, nullable=False),
    sa.Column("diagnosis", sa.Text, nullable=False),
    sa.Column("note", sa.Text),
    sa.Column("agrees", sa.Boolean),
    sqlite_autoincrement=True,
)

# Written to learn whether a full disk has room again.
write_check = sa.Table("write_check", metadata, sa.Column("padding", sa.LargeBinary))
