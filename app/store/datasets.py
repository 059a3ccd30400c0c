"""Stored tables."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select

from app.schemas.datasets import ColumnSummary, Dataset
from app.schemas.jobs import ACTIVE
from app.schemas.pages import Page
from app.schemas.problems import RefusalError, not_found
from app.store.database import Database
from app.store.tables import dataset_columns, datasets, jobs
from lssfit.tables.table import Table, Text, column_bytes, column_from_bytes

_UPLOADED = select(datasets).where(~datasets.c.inline)
_UPLOADED_BY_ID = _UPLOADED.where(datasets.c.id == bindparam("id"))
_COLUMNS = select(dataset_columns).where(
    dataset_columns.c.dataset_id == bindparam("id"), dataset_columns.c.position.in_(bindparam("positions"))
)


class Datasets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, table: Table) -> Dataset:
        dataset = describe(table)
        with self._database.writing() as connection:
            insert_dataset(connection, dataset, table, inline=False)
        return dataset

    def find(self, dataset_id: str) -> Dataset | None:
        with self._database.reading() as connection:
            row = connection.execute(_UPLOADED_BY_ID, {"id": dataset_id}).first()
        return as_dataset(row) if row else None

    def page(self, limit: int, cursor: int | None) -> Page[Dataset]:
        return self._database.page(_UPLOADED, limit, cursor, as_dataset)

    def load(self, dataset: Dataset, names: Sequence[str]) -> Table:
        wanted = set(names)
        by_position = {i: column.name for i, column in enumerate(dataset.columns) if column.name in wanted}
        with self._database.reading() as connection:
            rows = connection.execute(_COLUMNS, {"id": dataset.id, "positions": list(by_position)}).all()
        if len(rows) < len(by_position):
            raise unknown_dataset()
        return Table(dataset.rows, {by_position[row.position]: column_from_bytes(row.data, row.levels) for row in rows})

    def delete(self, dataset_id: str) -> None:
        with self._database.writing() as connection:
            if not connection.execute(_UPLOADED_BY_ID, {"id": dataset_id}).first():
                raise not_found("dataset")
            using = select(jobs.c.id).where(jobs.c.status.in_(ACTIVE), jobs.c.dataset_id == dataset_id)
            if job_id := connection.scalar(using.limit(1)):
                raise RefusalError(
                    409, "dataset_in_use", f"Job {job_id} needs this dataset. Wait for it, or cancel it."
                )
            connection.execute(delete(datasets).where(datasets.c.id == dataset_id))
        self._database.scrub()


def describe(table: Table) -> Dataset:
    return Dataset(
        id=uuid.uuid4().hex,
        rows=table.rows,
        columns=[ColumnSummary.of(name, column) for name, column in table.columns.items()],
        data_hash=table.digest(),
        created_at=datetime.now(UTC),
    )


def insert_dataset(connection: Connection, dataset: Dataset, table: Table, *, inline: bool) -> None:
    values = {
        "id": dataset.id,
        "created_at": dataset.created_at.timestamp(),
        "inline": inline,
        "rows": dataset.rows,
        "data_hash": dataset.data_hash,
        "summaries": [column.model_dump() for column in dataset.columns],
    }
    connection.execute(insert(datasets), values)
    for position, column in enumerate(table.columns.values()):
        levels = column.levels if isinstance(column, Text) else None
        values = {"dataset_id": dataset.id, "position": position, "levels": levels, "data": column_bytes(column)}
        connection.execute(insert(dataset_columns), values)


def as_dataset(row: Row[Any]) -> Dataset:
    created_at = datetime.fromtimestamp(row.created_at, UTC)
    return Dataset(id=row.id, rows=row.rows, columns=row.summaries, data_hash=row.data_hash, created_at=created_at)


def unknown_dataset() -> RefusalError:
    return RefusalError(422, "unknown_dataset", "`dataset_id` names no dataset. It may have been deleted.")
