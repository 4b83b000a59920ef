"""Predictions, and the bundles that made them."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "bundles",
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("first_served_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="pk_bundles"),
    )
    op.create_table(
        "bundle_files",
        sa.Column("bundle_sha256", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("bundle_sha256", "name", name="pk_bundle_files"),
        sa.ForeignKeyConstraint(
            ["bundle_sha256"], ["bundles.sha256"], name="fk_bundle_files_bundle_sha256"
        ),
    )
    op.create_table(
        "predictions",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("sample_id", sa.Text),
        sa.Column("model_name", sa.Text, nullable=False),
        sa.Column("model_version", sa.Text, nullable=False),
        sa.Column("model_sha256", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("label", sa.Text),
        sa.Column("input_digest", sa.Text, nullable=False),
        sa.Column("inputs", sa.LargeBinary),
        sa.Column("answer", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("position", name="pk_predictions"),
        sa.UniqueConstraint("id", name="uq_predictions_id"),
        sa.ForeignKeyConstraint(
            ["model_sha256"], ["bundles.sha256"], name="fk_predictions_model_sha256"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_predictions_created_at", "predictions", ["created_at"])
    op.create_index("ix_predictions_sample_id", "predictions", ["sample_id"])
