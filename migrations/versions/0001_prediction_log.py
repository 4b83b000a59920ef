"""Predictions, the bundles that made them, keys, replays, the outbox and feedback."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _models()
    _predictions()
    _after_predictions()
    op.create_table(
        "api_keys",
        *_texts("sha256", "client", "scopes"),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("revoked_at", _TIME),
        sa.PrimaryKeyConstraint("sha256", name="pk_api_keys"),
    )
    op.create_table("write_check", sa.Column("padding", sa.LargeBinary))


def _models() -> None:
    op.create_table(
        "bundles",
        *_texts("sha256", "name", "version"),
        sa.Column("kept_at", _TIME, nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_bundles"),
    )
    op.create_table(
        "bundle_files",
        *_texts("bundle_sha256", "name"),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("bundle_sha256", "name", name="pk_bundle_files"),
        _of_bundle("bundle_files", "bundle_sha256"),
    )
    op.create_table(
        "added_models",
        *_texts("name", "version", "sha256"),
        sa.Column("is_removed", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("name", "version", name="pk_added_models"),
        _of_bundle("added_models", "sha256"),
    )


def _predictions() -> None:
    op.create_table(
        "predictions",
        sa.Column("position", _SERIAL, nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        *_texts("id", "client", "model_name", "model_version", "model_sha256", "status"),
        *_texts("sample_id", "accession", "order_id", "specimen_id", "label", nullable=True),
        sa.Column("coverage", sa.Float),
        *_texts("input_digest", "answer"),
        sa.Column("inputs", sa.LargeBinary),
        sa.PrimaryKeyConstraint("position", name="pk_predictions"),
        sa.UniqueConstraint("id", name="uq_predictions_id"),
        _of_bundle("predictions", "model_sha256"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_predictions_created_at", "predictions", ["created_at"])
    op.create_index("ix_predictions_sample_id", "predictions", ["sample_id"])
    op.create_index("ix_predictions_client", "predictions", ["client", "position"])
    for name in ("accession", "order_id", "specimen_id"):
        given = sa.column(name).is_not(None)
        op.create_index(
            f"ix_predictions_{name}",
            "predictions",
            [name],
            sqlite_where=given,
            postgresql_where=given,
        )


def _after_predictions() -> None:
    op.create_table(
        "replays",
        *_texts("key_sha256", "request_sha256", "prediction_ids"),
        sa.Column("created_at", _TIME, nullable=False),
        sa.PrimaryKeyConstraint("key_sha256", name="pk_replays"),
    )
    op.create_index("ix_replays_created_at", "replays", ["created_at"])
    _per_prediction(
        "outbox",
        *_texts("destination", "state"),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("queued_at", _TIME, nullable=False),
        sa.Column("next_attempt_at", _TIME, nullable=False),
        sa.Column("last_error", sa.Text),
    )
    op.create_index("ix_outbox_state", "outbox", ["state", "destination", "next_attempt_at"])
    _per_prediction(
        "feedback",
        sa.Column("created_at", _TIME, nullable=False),
        *_texts("client", "diagnosis"),
        sa.Column("note", sa.Text),
        sa.Column("agrees", sa.Boolean),
    )


def _per_prediction(table: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        sa.Column("position", _SERIAL, nullable=False),
        *_texts("prediction_id"),
        *columns,
        sa.PrimaryKeyConstraint("position", name=f"pk_{table}"),
        sa.ForeignKeyConstraint(
            ["prediction_id"],
            ["predictions.id"],
            name=f"fk_{table}_prediction_id",
            ondelete="CASCADE",
        ),
        sqlite_autoincrement=True,
    )
    op.create_index(f"ix_{table}_prediction_id", table, ["prediction_id"])


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=nullable) for name in names]


def _of_bundle(table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], ["bundles.sha256"], name=f"fk_{table}_{column}")
