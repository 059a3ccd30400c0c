"""The files of scorings, and how each dataset's file was read."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("reading", sa.JSON(none_as_null=True)))
    op.create_table(
        "scores",
        sa.Column("serial", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("tenant", sa.String(64), nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column(
            "dataset_id", sa.String(32), sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_scores_listing", "scores", ["tenant", "serial"])
    op.create_table(
        "score_parts",
        sa.Column("scores_id", sa.String(32), sa.ForeignKey("scores.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
