"""Jobs as their owners see them. `queue` has the workers' side."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from app.schemas.callers import Action, Caller
from app.schemas.datasets import Dataset
from app.schemas.jobs import ACTIVE, Job, JobState, Status, Timings, model_ids
from app.schemas.pages import Page
from app.schemas.problems import RefusalError, not_found
from app.store.admissions import Admissions, Once
from app.store.audit import record
from app.store.database import NOW, Database, json_size
from app.store.datasets import drop_inline_dataset, insert_dataset, keep_dataset, stored_size
from app.store.ledger import erase
from app.store.queue import ENDED
from app.store.tables import jobs, scores
from lssfit.tables.table import Table

_QUICK_SECONDS = 1.0
_PATIENCE = 100  # A quick job lets quicker ones of its tenant pass, for so many times its own likely length.

# Statements on every job's path are built once: building one costs more than running it.
_STATE = select(*(column for column in jobs.c if column.name not in ("needed_columns", "request", "result")))
_STATE_BY_ID = _STATE.filter_by(id=bindparam("job"), tenant=bindparam("tenant"))
_BY_ID = _STATE_BY_ID.add_columns(jobs.c.result)
_INSERT = (
    insert(jobs)
    .values(created_at=NOW, due_at=NOW + bindparam("patience"), status="queued", attempts=0, progress=0)
    .inline()
)


@dataclass(frozen=True)
class NewJob:
    kind: str
    seconds: float  # a rough estimate
    request: dict[str, Any]
    columns: list[str]
    dataset: Dataset
    inline: Table | None  # the rows, if they came with the request


class Jobs:
    def __init__(self, database: Database, admissions: Admissions) -> None:
        self._database, self._admissions = database, admissions

    def add(self, caller: Caller, once: Once | None, job: NewJob) -> str:
        job_id, size = uuid.uuid4().hex, json_size(job.request, job.columns)
        inline_size = stored_size(job.dataset, job.inline) if job.inline else 0
        values = {
            **vars(caller),
            "id": job_id,
            "size": size,
            "kind": job.kind,
            "lane": "quick" if job.seconds < _QUICK_SECONDS else "long",
            "patience": _PATIENCE * min(job.seconds, _QUICK_SECONDS),
            "dataset_id": job.dataset.id,
            "needed_columns": job.columns,
            "request": job.request,
        }
        with self._database.writing() as connection:
            if job.inline:
                insert_dataset(connection, caller.tenant, job.dataset, job.inline, inline_size, inline=True)
            else:
                keep_dataset(connection, caller, job.dataset.id)
            connection.execute(_INSERT, values)
            self._admissions.admit(connection, caller, once, "job", job_id, size + inline_size)
            if not job.inline:
                record(connection, caller, "analysed", "dataset", job.dataset.id)
            for model_id in model_ids(job.request):
                record(connection, caller, "analysed", "model", model_id)
            if test_id := job.request.get("test_dataset_id"):
                record(connection, caller, "analysed", "dataset", test_id)
        return job_id

    def get(self, caller: Caller, job_id: str) -> Job[Any]:
        with self._database.reading() as connection:
            row = connection.execute(_BY_ID, {"job": job_id, "tenant": caller.tenant}).first()
        if row is None:
            raise not_found("job")
        return Job(**dict(_as_state(row)), result=row.result)

    def page(self, caller: Caller, limit: int, cursor: int | None, status: Status | None) -> Page[JobState]:
        own = _STATE.filter_by(tenant=caller.tenant)
        return self._database.page(own.filter_by(status=status) if status else own, limit, cursor, _as_state)

    def cancel(self, caller: Caller, job_id: str) -> None:
        with self._database.writing() as connection:
            row = _locked(connection, caller, job_id)
            if row.status == "cancelled":
                return
            if row.status not in ACTIVE:
                raise RefusalError(409, "job_ended", f"The job has already {row.status}.")
            connection.execute(update(jobs).filter_by(id=job_id).values(**ENDED, status="cancelled"))
            dropped = drop_inline_dataset(connection, caller.tenant, row.dataset_id)
            record(connection, caller, "cancelled", "job", job_id)
        self._database.announce(job_id)
        if dropped:
            self._database.scrub()

    def delete(self, caller: Caller, job_id: str, action: Action = "deleted") -> None:
        with self._database.writing() as connection:
            drop_inline_dataset(connection, caller.tenant, _locked(connection, caller, job_id).dataset_id)
            erase(connection, scores, caller.tenant, job_id)
            erase(connection, jobs, caller.tenant, job_id)
            record(connection, caller, action, "job", job_id)
        self._database.announce(job_id)
        self._database.scrub()

    def older_than(self, seconds: float, most: int) -> Sequence[Row[str, str]]:
        """The tenant and id of those that ended so long ago."""
        old = select(jobs.c.tenant, jobs.c.id).where(jobs.c.finished_at < NOW - seconds)
        with self._database.reading() as connection:
            return connection.execute(old.limit(most)).all()


def _locked(connection: Connection, caller: Caller, job_id: str) -> Row[Any]:
    row = connection.execute(_STATE_BY_ID.with_for_update(), {"job": job_id, "tenant": caller.tenant}).first()
    if row is None:
        raise not_found("job")
    return row


def _as_state(row: Row[Any]) -> JobState:
    created, started, finished = row.created_at, row.started_at, row.finished_at
    timings = Timings(
        created_at=datetime.fromtimestamp(created, UTC),
        started_at=started and datetime.fromtimestamp(started, UTC),
        finished_at=finished and datetime.fromtimestamp(finished, UTC),
        queued_seconds=started and started - created,
        run_seconds=started and finished and finished - started,
    )
    return JobState(
        id=row.id,
        kind=row.kind,
        status=row.status,
        lane=row.lane,
        progress=row.progress,
        attempts=row.attempts,
        error=row.error,
        timings=timings,
    )
