"""Jobs. The row is the truth: every change of state is one conditional statement, so each job ends exactly once."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from app.schemas.datasets import Dataset
from app.schemas.jobs import ACTIVE, Job, JobState, Status, Timings
from app.schemas.models import FitResult
from app.schemas.pages import Page
from app.schemas.problems import Problem, RefusalError, not_found, problem
from app.store.database import Database
from app.store.datasets import as_dataset, insert_dataset, unknown_dataset
from app.store.models import insert_model
from app.store.tables import datasets, jobs
from lssfit.tables.table import Table

MOST_ATTEMPTS = 3
LEASE_SECONDS = 30.0

# Statements on every job's path are built once: building one costs more than running it.
_STATE = select(*(column for column in jobs.c if column.name not in ("needed_columns", "request", "result")))
_BY_ID = _STATE.add_columns(jobs.c.result).where(jobs.c.id == bindparam("job"))
_DATASET = select(datasets).where(datasets.c.id == bindparam("dataset"))
_INSERT = insert(jobs)
_CLAIM = (
    update(jobs)
    .where(jobs.c.id == bindparam("job"), jobs.c.status == "queued")
    .values(status="running", attempts=jobs.c.attempts + 1)
    .returning(jobs.c.kind, jobs.c.request, jobs.c.needed_columns, jobs.c.dataset_id)
)
_OWNED = (jobs.c.id == bindparam("job"), jobs.c.lease_token == bindparam("token"))
_UPDATE_OWNED = update(jobs).where(*_OWNED)
_NO_LEASE = {"lease_token": None, "lease_ends_at": None}
_DIED = problem(
    500,
    "worker_died",
    f"The process that ran this job died {MOST_ATTEMPTS} times. The machine may be short of memory.",
)


@dataclass(frozen=True)
class Attempt:
    """One run of a job. Its writes count only while its token is on the job's row."""

    job_id: str
    token: str
    kind: str
    request: dict[str, Any]
    columns: list[str]
    dataset: Dataset
    inline: bool

    @property
    def key(self) -> dict[str, str]:
        return {"job": self.job_id, "token": self.token}


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, kind: str, request: dict[str, Any], columns: list[str], dataset: Dataset, inline: Table | None
    ) -> str:
        job_id = uuid.uuid4().hex
        values = {"id": job_id, "created_at": time.time(), "kind": kind, "status": "queued", "attempts": 0}
        with self._database.writing() as connection:
            if inline is not None:
                insert_dataset(connection, dataset, inline, inline=True)
            elif not connection.execute(_DATASET, {"dataset": dataset.id}).first():
                raise unknown_dataset()
            connection.execute(
                _INSERT, {**values, "dataset_id": dataset.id, "needed_columns": columns, "request": request}
            )
        return job_id

    def get(self, job_id: str) -> Job[Any]:
        with self._database.reading() as connection:
            row = connection.execute(_BY_ID, {"job": job_id}).first()
        if row is None:
            raise not_found("job")
        return Job(**dict(_as_state(row)), result=row.result)

    def page(self, limit: int, cursor: int | None, status: Status | None) -> Page[JobState]:
        return self._database.page(
            _STATE.where(jobs.c.status == status) if status else _STATE, limit, cursor, _as_state
        )

    def queued(self) -> Sequence[str]:
        with self._database.reading() as connection:
            return connection.scalars(select(jobs.c.id).where(jobs.c.status == "queued").order_by(jobs.c.serial)).all()

    def cancel(self, job_id: str) -> None:
        with self._database.writing() as connection:
            row = _required(connection, job_id)
            if row.status not in (*ACTIVE, "cancelled"):
                raise RefusalError(409, "job_ended", f"The job has already {row.status}.")
            ending = update(jobs).where(jobs.c.id == job_id, jobs.c.status.in_(ACTIVE))
            connection.execute(ending, _ended("cancelled"))
            dropped = _drop_inline_data(connection, row.dataset_id)
        if dropped:
            self._database.scrub()

    def delete(self, job_id: str) -> None:
        with self._database.writing() as connection:
            _drop_inline_data(connection, _required(connection, job_id).dataset_id)
            connection.execute(delete(jobs).where(jobs.c.id == job_id))
        self._database.scrub()

    def claim(self, job_id: str) -> Attempt | None:
        token, now = uuid.uuid4().hex, time.time()
        lease = {"job": job_id, "started_at": now, "lease_token": token, "lease_ends_at": now + LEASE_SECONDS}
        with self._database.writing() as connection:
            job = connection.execute(_CLAIM, lease).first()
            if job is None:
                return None
            dataset = connection.execute(_DATASET, {"dataset": job.dataset_id}).one()
        return Attempt(job_id, token, job.kind, job.request, job.needed_columns, as_dataset(dataset), dataset.inline)

    def owns(self, attempt: Attempt) -> bool:
        with self._database.reading() as connection:
            return connection.execute(select(jobs.c.id).where(*_OWNED), attempt.key).first() is not None

    def renew(self, attempt: Attempt) -> None:
        with self._database.writing() as connection:
            connection.execute(_UPDATE_OWNED, {**attempt.key, "lease_ends_at": time.time() + LEASE_SECONDS})

    def succeed(self, attempt: Attempt, result: dict[str, Any], models: Sequence[tuple[FitResult, str]]) -> None:
        self._end(attempt, {**_ended("succeeded"), "result": result}, models)

    def fail(self, attempt: Attempt, error: Problem) -> None:
        self._end(attempt, {**_ended("failed"), "error": error.model_dump()}, ())

    def _end(self, attempt: Attempt, values: dict[str, Any], models: Sequence[tuple[FitResult, str]]) -> None:
        with self._database.writing() as connection:
            if not connection.execute(_UPDATE_OWNED, {**attempt.key, **values}).rowcount:
                return
            for result, document in models:
                insert_model(connection, result, document)
            if attempt.inline:
                _drop_inline_data(connection, attempt.dataset.id)

    def hand_back(self, attempt: Attempt) -> None:
        """Queues a job again without counting the attempt, because the service is stopping."""
        with self._database.writing() as connection:
            values = {**attempt.key, **_NO_LEASE, "status": "queued", "started_at": None}
            connection.execute(_UPDATE_OWNED.values(attempts=jobs.c.attempts - 1), values)

    def abandon(self, attempt: Attempt) -> None:
        """Queues a job again after its process died, unless it has had its attempts."""
        self._recover(jobs.c.id == attempt.job_id, jobs.c.lease_token == attempt.token)

    def recover(self, leases_ending_before: float) -> None:
        self._recover(jobs.c.status == "running", jobs.c.lease_ends_at < leases_ending_before)

    def _recover(self, *conditions: Any) -> None:
        with self._database.writing() as connection:
            exhausted = update(jobs).where(*conditions, jobs.c.attempts >= MOST_ATTEMPTS).returning(jobs.c.dataset_id)
            for dataset_id in connection.scalars(exhausted, {**_ended("failed"), "error": _DIED.model_dump()}).all():
                _drop_inline_data(connection, dataset_id)
            connection.execute(update(jobs).where(*conditions), {**_NO_LEASE, "status": "queued", "started_at": None})


def _ended(status: Status) -> dict[str, Any]:
    return {**_NO_LEASE, "status": status, "finished_at": time.time()}


def _required(connection: Connection, job_id: str) -> Row[Any]:
    row = connection.execute(_STATE.where(jobs.c.id == job_id)).first()
    if row is None:
        raise not_found("job")
    return row


def _drop_inline_data(connection: Connection, dataset_id: str) -> bool:
    return connection.execute(delete(datasets).where(datasets.c.id == dataset_id, datasets.c.inline)).rowcount > 0


def _as_state(row: Row[Any]) -> JobState:
    created, started, finished = row.created_at, row.started_at, row.finished_at
    timings = Timings(
        created_at=datetime.fromtimestamp(created, UTC),
        started_at=started and datetime.fromtimestamp(started, UTC),
        finished_at=finished and datetime.fromtimestamp(finished, UTC),
        queued_seconds=started and started - created,
        run_seconds=started and finished and finished - started,
    )
    progress = float(row.status == "succeeded")
    return JobState(
        id=row.id,
        kind=row.kind,
        status=row.status,
        progress=progress,
        attempts=row.attempts,
        error=row.error,
        timings=timings,
    )
