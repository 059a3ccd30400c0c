"""Stored tables."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, or_, select, update

from app.schemas.callers import Action, Caller
from app.schemas.datasets import Dataset
from app.schemas.jobs import ACTIVE
from app.schemas.pages import Page
from app.schemas.problems import QUOTE_NO_DATA, RefusalError, not_found
from app.store.admissions import Admissions, Once
from app.store.audit import record
from app.store.database import NOW, Database, json_size
from app.store.ledger import erase
from app.store.tables import dataset_columns, datasets, jobs, scores
from lssfit.tables.table import Table, Text, column_bytes

_UPLOADED = select(datasets).filter_by(inline=False)
_BY_ID = _UPLOADED.filter_by(id=bindparam("id"), tenant=bindparam("tenant"))
_KEEP = _BY_ID.with_only_columns(datasets.c.id).with_for_update(read=True)
_COLUMNS = select(dataset_columns).where(
    dataset_columns.c.dataset_id == bindparam("id"), dataset_columns.c.position.in_(bindparam("positions"))
)
_INSERT, _INSERT_COLUMN = insert(datasets).inline(), insert(dataset_columns)
_ERASED = "The cause was erased with the dataset, because it may have quoted a cell."


class Datasets:
    def __init__(self, database: Database, admissions: Admissions) -> None:
        self._database, self._admissions = database, admissions

    def add(self, caller: Caller, once: Once | None, dataset: Dataset, table: Table) -> Dataset:
        size = stored_size(dataset, table)
        self._admissions.refuse_if_full(caller, size)
        with self._database.writing() as connection:
            insert_dataset(connection, caller.tenant, dataset, table, size, inline=False)
            self._admissions.admit(connection, caller, once, "dataset", dataset.id, size)
        return dataset

    def get(self, caller: Caller, dataset_id: str) -> Dataset:
        with self._database.reading() as connection:
            row = connection.execute(_BY_ID, {"id": dataset_id, "tenant": caller.tenant}).first()
        if row is None:
            raise not_found("dataset")
        return as_dataset(row)

    def page(self, caller: Caller, limit: int, cursor: int | None) -> Page[Dataset]:
        return self._database.page(_UPLOADED.filter_by(tenant=caller.tenant), limit, cursor, as_dataset)

    def load(self, dataset: Dataset, names: Sequence[str]) -> Table:
        wanted = set(names)
        by_position = {i: column for i, column in enumerate(dataset.columns) if column.name in wanted}
        with self._database.reading() as connection:
            rows = connection.execute(_COLUMNS, {"id": dataset.id, "positions": list(by_position)}).all()
        if len(rows) < len(by_position):
            raise not_found("dataset")
        found = ((by_position[row.position], row) for row in sorted(rows, key=lambda row: row.position))
        return Table(dataset.rows, {column.name: column.restored(row.data, row.levels) for column, row in found})

    def delete(self, caller: Caller, dataset_id: str, action: Action = "deleted") -> None:
        with self._database.writing() as connection:
            if not connection.execute(_BY_ID.with_for_update(), {"id": dataset_id, "tenant": caller.tenant}).first():
                raise not_found("dataset")
            using = select(jobs.c.id).where(jobs.c.status.in_(ACTIVE), jobs.c.dataset_id == dataset_id)
            if job_id := connection.scalar(using.limit(1)):
                raise RefusalError(
                    409, "dataset_in_use", f"Job {job_id} needs this dataset. Wait for it, or cancel it."
                )
            _erase_quotations(connection, caller.tenant, dataset_id)
            # Locked first, as a job's deletion does it, and so before any charge.
            scored = select(scores.c.id).filter_by(dataset_id=dataset_id).with_for_update()
            for job_id in connection.scalars(scored).all():
                erase(connection, scores, caller.tenant, job_id)
            erase(connection, datasets, caller.tenant, dataset_id)
            record(connection, caller, action, "dataset", dataset_id)
        self._database.scrub()

    def older_than(self, seconds: float, most: int) -> Sequence[Row[str, str]]:
        """The tenant and id of those that no job needs."""
        needed = select(jobs.c.id).where(jobs.c.status.in_(ACTIVE), jobs.c.dataset_id == datasets.c.id).exists()
        old = _UPLOADED.where(datasets.c.created_at < NOW - seconds, ~needed)
        with self._database.reading() as connection:
            return connection.execute(old.with_only_columns(datasets.c.tenant, datasets.c.id).limit(most)).all()


def stored_size(dataset: Dataset, table: Table) -> int:
    return len(dataset.model_dump_json()) + sum(
        column.codes.nbytes + json_size(column.levels) if isinstance(column, Text) else column.values.nbytes
        for column in table.columns.values()
    )


def insert_dataset(
    connection: Connection, tenant: str, dataset: Dataset, table: Table, size: int, *, inline: bool
) -> None:
    values = {
        "id": dataset.id,
        "created_at": dataset.created_at.timestamp(),
        "tenant": tenant,
        "size": size,
        "inline": inline,
        "rows": dataset.rows,
        "data_hash": dataset.data_hash,
        "reading": dataset.reading and dataset.reading.model_dump(),
        "summaries": [column.model_dump() for column in dataset.columns],
    }
    connection.execute(_INSERT, values)
    for position, column in enumerate(table.columns.values()):
        levels = column.levels if isinstance(column, Text) else None
        values = {"dataset_id": dataset.id, "position": position, "levels": levels, "data": column_bytes(column)}
        connection.execute(_INSERT_COLUMN, values)


def keep_dataset(connection: Connection, caller: Caller, dataset_id: str) -> None:
    """Holds off its deletion until the transaction ends."""
    if not connection.execute(_KEEP, {"id": dataset_id, "tenant": caller.tenant}).first():
        raise not_found("dataset")


def drop_inline_dataset(connection: Connection, tenant: str, dataset_id: str) -> bool:
    return erase(connection, datasets, tenant, dataset_id, datasets.c.inline)


def as_dataset(row: Row[Any]) -> Dataset:
    created_at = datetime.fromtimestamp(row.created_at, UTC)
    return Dataset(
        id=row.id,
        rows=row.rows,
        columns=row.summaries,
        data_hash=row.data_hash,
        reading=row.reading,
        created_at=created_at,
    )


def _erase_quotations(connection: Connection, tenant: str, dataset_id: str) -> None:
    """From the errors of its jobs, and from the failures that their results list."""
    validations = select(jobs.c.id, jobs.c.request).filter_by(tenant=tenant, kind="validations")
    tested = [job.id for job in connection.execute(validations) if job.request.get("test_dataset_id") == dataset_id]
    using = or_(jobs.c.dataset_id == dataset_id, jobs.c.id.in_(tested))
    for job in connection.execute(select(jobs.c.id, jobs.c.error, jobs.c.result).where(using)).all():
        error, result = _unquoted(job.error), _unquoted(job.result)
        if (error, result) != (job.error, job.result):
            connection.execute(update(jobs).filter_by(id=job.id).values(error=error, result=result))


def _unquoted(node: Any) -> Any:
    if isinstance(node, list):
        return [_unquoted(own) for own in node]
    if not isinstance(node, dict):
        return node
    if isinstance(node.get("detail"), str) and "code" in node and node["code"] not in QUOTE_NO_DATA:
        return node | {"detail": _ERASED}
    return {name: _unquoted(own) for name, own in node.items()}
