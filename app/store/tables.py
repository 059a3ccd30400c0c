"""The schema as the code expects it. A change here needs a revision in migrations/.

Times are seconds since 1970. `serial` orders rows for paging, and `id` is what users see.
"""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, LargeBinary, MetaData, String, Table, Text

metadata = MetaData()


def _listed(name: str, *columns: Column) -> Table:  # type: ignore[type-arg]
    return Table(
        name,
        metadata,
        Column("serial", Integer, primary_key=True),
        Column("id", String(32), nullable=False, unique=True),
        Column("created_at", Double, nullable=False),
        *columns,
        sqlite_autoincrement=True,
    )


datasets = _listed(
    "datasets",
    Column("inline", Boolean, nullable=False),  # Came with a job, and goes when that ends.
    Column("rows", Integer, nullable=False),
    Column("data_hash", String(80), nullable=False),
    Column("summaries", JSON, nullable=False),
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

jobs = _listed(
    "jobs",
    Column("kind", String(40), nullable=False),
    Column("status", String(10), nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
    Column("dataset_id", String(32), nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("lease_token", String(32)),  # Who may write the outcome.
    Column("lease_ends_at", Double),
    Column("needed_columns", JSON, nullable=False),
    Column("request", JSON, nullable=False),
    Column("error", JSON(none_as_null=True)),
    Column("result", JSON(none_as_null=True)),
)

models = _listed("models", Column("result", JSON, nullable=False))

model_documents = Table(
    "model_documents",
    metadata,
    Column("model_id", ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    Column("document", Text, nullable=False),
)
