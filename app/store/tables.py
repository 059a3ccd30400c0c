"""The schema as the code expects it. A change here needs a revision in migrations/.

Times are seconds since 1970, by the database's clock. `serial` orders rows for paging, and `id` is what users see.
A table with anything for each row of a dataset must cascade from `datasets`, so that a deletion takes it too.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
)

metadata = MetaData()


class Id(TypeDecorator[str]):
    """Users can ask for any id. PostgreSQL would answer a NUL with an error, and not with "none"."""

    impl = String(32)
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return "" if value and ("\0" in value or len(value) > 32) else value


def _owned(name: str, *columns: Column[Any] | Index) -> Table:
    return Table(
        name,
        metadata,
        Column("serial", Integer, primary_key=True),
        Column("id", Id, nullable=False, unique=True),
        Column("created_at", Double, nullable=False),
        Column("tenant", String(64), nullable=False),
        Column("size", BigInteger, nullable=False),  # The bytes charged to the tenant.
        *columns,
        Index(f"ix_{name}_listing", "tenant", "serial"),
        sqlite_autoincrement=True,
    )


tenants = Table(
    "tenants",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("stored_bytes", BigInteger, nullable=False),  # The sum of its objects' sizes.
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", String(64), nullable=False),
    Column("tenant", ForeignKey("tenants.name"), nullable=False),
    Column("name", Text, nullable=False),
    Column("score_only", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

datasets = _owned(
    "datasets",
    Column("inline", Boolean, nullable=False),  # Came with a job, and goes when that ends.
    Column("rows", Integer, nullable=False),
    Column("data_hash", String(80), nullable=False),
    Column("summaries", JSON, nullable=False),
    Column("reading", JSON(none_as_null=True)),
    Index("ix_datasets_age", "created_at"),
)

# One blob to a column, so that a fit reads only what it uses.
dataset_columns = Table(
    "dataset_columns",
    metadata,
    Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("levels", JSON(none_as_null=True)),
    Column("data", LargeBinary, nullable=False),
)

jobs = _owned(
    "jobs",
    Column("kind", String(40), nullable=False),
    Column("status", String(10), nullable=False),
    Column("lane", String(10), nullable=False),
    Column("due_at", Double, nullable=False),  # Orders a tenant's jobs in a lane.
    Column("progress", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("actor", String(32), nullable=False),
    Column("request_id", String(64)),
    Column("dataset_id", Id, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("lease_token", String(32)),  # Who may write the outcome.
    Column("lease_ends_at", Double),
    Column("needed_columns", JSON, nullable=False),
    Column("request", JSON, nullable=False),
    Column("error", JSON(none_as_null=True)),
    Column("result", JSON(none_as_null=True)),
    Index("ix_jobs_queue", "status", "tenant", "lane", "due_at"),
    Index("ix_jobs_turns", "tenant", "lane", "started_at"),
    Index("ix_jobs_dataset", "dataset_id"),
    Index("ix_jobs_age", "finished_at"),
)

# A scoring's file, under the id of its job.
scores = _owned(
    "scores", Column("dataset_id", ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False, index=True)
)

# Slices of the Parquet file, which could pass the gigabyte that a blob holds.
score_parts = Table(
    "score_parts",
    metadata,
    Column("scores_id", ForeignKey("scores.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

models = _owned("models", Column("result", JSON, nullable=False))

model_documents = Table(
    "model_documents",
    metadata,
    Column("model_id", ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    Column("document", Text, nullable=False),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("tenant", String(64), primary_key=True),
    Column("key", String(64), primary_key=True),
    Column("fingerprint", String(64), nullable=False),
    Column("object_id", Id, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
)

audit_events = Table(
    "audit_events",
    metadata,
    Column("serial", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("time", Double, nullable=False),
    Column("tenant", String(64), nullable=False),
    Column("actor", String(32), nullable=False),
    Column("action", String(16), nullable=False),
    Column("kind", String(16), nullable=False),
    Column("object_id", Id, index=True),
    Column("request_id", String(64)),
    Index("ix_audit_events_listing", "tenant", "serial"),
)

# Each `lssfit worker` says that it lives, so that an API process can tell whether it is ready.
heartbeats = Table(
    "heartbeats",
    metadata,
    Column("worker", String(32), primary_key=True),
    Column("seen_at", Double, nullable=False),
    Column("warm", Integer, nullable=False),
)
