"""Tenants, keys, lanes, idempotency and the audit trail. What is already stored goes to the tenant `default`."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_SIZES = {
    "datasets": "(SELECT coalesce(sum(length(data)), 0) FROM dataset_columns WHERE dataset_id = datasets.id)",
    "jobs": "length(CAST(request AS TEXT)) + coalesce(length(CAST(result AS TEXT)), 0)",
    "models": "(SELECT length(document) FROM model_documents WHERE model_id = models.id)",
}


def _required(name: str, kind: Any, old_rows: str | None = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=old_rows)


def upgrade() -> None:
    # Plain ALTERs: rebuilding a table, as Alembic's batches do, would cascade a deletion to its children.
    for table, size in _SIZES.items():
        op.add_column(table, _required("tenant", sa.String(64), "default"))
        op.add_column(table, _required("size", sa.BigInteger, "0"))
        op.execute(f"UPDATE {table} SET size = {size}")
        op.create_index(f"ix_{table}_listing", table, ["tenant", "serial"])
    op.add_column("jobs", _required("lane", sa.String(10), "long"))
    op.add_column("jobs", _required("due_at", sa.Double, "0"))
    op.add_column("jobs", _required("progress", sa.Double, "0"))
    op.add_column("jobs", _required("actor", sa.String(32), "local"))
    op.add_column("jobs", sa.Column("request_id", sa.String(64)))
    op.execute("UPDATE jobs SET progress = 1 WHERE status = 'succeeded'")
    op.execute("UPDATE jobs SET due_at = created_at")
    op.drop_index("ix_jobs_status")
    op.create_index("ix_jobs_queue", "jobs", ["status", "tenant", "lane", "due_at"])
    op.create_index("ix_jobs_turns", "jobs", ["tenant", "lane", "started_at"])
    op.create_index("ix_jobs_dataset", "jobs", ["dataset_id"])
    op.create_index("ix_jobs_age", "jobs", ["finished_at"])
    op.create_index("ix_datasets_age", "datasets", ["created_at"])
    if op.get_bind().dialect.name == "postgresql":  # Compressing doubles is slow, and gains little.
        op.execute("ALTER TABLE dataset_columns ALTER COLUMN data SET STORAGE EXTERNAL")

    op.create_table(
        "tenants", sa.Column("name", sa.String(64), primary_key=True), _required("stored_bytes", sa.BigInteger)
    )
    stored = " + ".join(f"(SELECT coalesce(sum(size), 0) FROM {table})" for table in _SIZES)
    op.execute(f"INSERT INTO tenants (name, stored_bytes) VALUES ('default', {stored})")
    op.create_table(
        "api_keys",
        sa.Column("id", sa.String(32), primary_key=True),
        _required("digest", sa.String(64)),
        sa.Column("tenant", sa.String(64), sa.ForeignKey("tenants.name"), nullable=False),
        _required("name", sa.Text),
        _required("score_only", sa.Boolean),
        _required("created_at", sa.Double),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("tenant", sa.String(64), primary_key=True),
        sa.Column("key", sa.String(64), primary_key=True),
        _required("fingerprint", sa.String(64)),
        _required("object_id", sa.String(32)),
        sa.Column("created_at", sa.Double, nullable=False, index=True),
    )
    op.create_table(
        "audit_events",
        sa.Column("serial", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        _required("time", sa.Double),
        _required("tenant", sa.String(64)),
        _required("actor", sa.String(32)),
        _required("action", sa.String(16)),
        _required("kind", sa.String(16)),
        sa.Column("object_id", sa.String(32), index=True),
        sa.Column("request_id", sa.String(64)),
    )
    op.create_index("ix_audit_events_listing", "audit_events", ["tenant", "serial"])
    op.create_table(
        "heartbeats",
        sa.Column("worker", sa.String(32), primary_key=True),
        _required("seen_at", sa.Double),
        _required("warm", sa.Integer),
    )
