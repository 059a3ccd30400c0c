"""Datasets, jobs and models."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _create_listed(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        name,
        sa.Column("serial", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
        *columns,
        sqlite_autoincrement=True,
    )


def upgrade() -> None:
    _create_listed(
        "datasets",
        sa.Column("inline", sa.Boolean, nullable=False),
        sa.Column("rows", sa.Integer, nullable=False),
        sa.Column("data_hash", sa.String(80), nullable=False),
        sa.Column("summaries", sa.JSON, nullable=False),
    )
    op.create_table(
        "dataset_columns",
        sa.Column("dataset_id", sa.String(32), sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("levels", sa.JSON),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    _create_listed(
        "jobs",
        sa.Column("kind", sa.String(40), nullable=False),
        sa.Column("status", sa.String(10), nullable=False, index=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("dataset_id", sa.String(32), nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double),
        sa.Column("lease_token", sa.String(32)),
        sa.Column("lease_ends_at", sa.Double),
        sa.Column("needed_columns", sa.JSON, nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("error", sa.JSON),
        sa.Column("result", sa.JSON),
    )
    _create_listed("models", sa.Column("result", sa.JSON, nullable=False))
    op.create_table(
        "model_documents",
        sa.Column("model_id", sa.String(32), sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("document", sa.Text, nullable=False),
    )
