"""Jobs as workers see them. Every change of state is one conditional statement, so each job ends exactly once."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, Update, bindparam, func, select, update

from app.schemas.callers import Caller
from app.schemas.datasets import Dataset
from app.schemas.jobs import ACTIVE, LANES, Lane
from app.schemas.models import ModelResult
from app.schemas.problems import Problem, problem
from app.store.audit import record
from app.store.database import NOW, Database, Lock, json_size
from app.store.datasets import as_dataset, drop_inline_dataset
from app.store.ledger import charge
from app.store.models import insert_model
from app.store.scores import insert_scores
from app.store.tables import datasets, jobs

MOST_ATTEMPTS = 3
Models = Sequence[tuple[ModelResult, str]]

_NO_LEASE = {"lease_token": None, "lease_ends_at": None}
ENDED = {**_NO_LEASE, "finished_at": NOW}
_QUEUED = {**_NO_LEASE, "status": "queued", "started_at": None, "progress": 0}
_LEASE = {"lease_ends_at": NOW + bindparam("lease")}
_DIED = problem(
    500,
    "worker_died",
    f"The process that ran this job died {MOST_ATTEMPTS} times. The machine may be short of memory.",
)


def _next_in_turn(lanes: Sequence[Lane]) -> Select[Any]:
    """Each tenant has a line in each lane. The line with the fewest running jobs goes first, then the longest idle."""
    active, past, waiting = jobs.alias("active"), jobs.alias("past"), jobs.alias("waiting")
    head = func.min(active.c.due_at).filter(active.c.status == "queued")
    running = func.count().filter(active.c.status == "running")
    last_turn = select(func.max(past.c.started_at)).filter_by(tenant=active.c.tenant, lane=active.c.lane)
    line = (
        select(active.c.tenant, active.c.lane)
        .where(active.c.status.in_(ACTIVE), active.c.lane.in_(lanes))
        .group_by(active.c.tenant, active.c.lane)
        .having(head.is_not(None))
        .order_by(running, func.coalesce(last_turn.scalar_subquery(), 0), head)
        .limit(1)
        .subquery()
    )
    in_line = select(waiting.c.serial).filter_by(status="queued", tenant=line.c.tenant, lane=line.c.lane)
    return in_line.order_by(waiting.c.due_at).limit(1)


def _claim(lanes: Sequence[Lane]) -> Update:
    return (
        update(jobs)
        .filter_by(serial=_next_in_turn(lanes).scalar_subquery(), status="queued")
        .values(**_LEASE, status="running", attempts=jobs.c.attempts + 1, started_at=NOW)
        .returning(jobs)
    )


_CLAIM_ANY, _CLAIM_QUICK = _claim(LANES), _claim(["quick"])
_DATASET = select(datasets).filter_by(id=bindparam("dataset"))
_OWNED = (jobs.c.id == bindparam("job"), jobs.c.lease_token == bindparam("token"))
_OWNS = select(jobs.c.id).where(*_OWNED)
_UPDATE_OWNED = update(jobs).where(*_OWNED)
_RENEW = _UPDATE_OWNED.values(_LEASE)
_END = _UPDATE_OWNED.values(**ENDED, size=jobs.c.size + bindparam("added"))


@dataclass(frozen=True)
class Attempt:
    """One run of a job. Its writes count only while its token is on the job's row."""

    job_id: str
    token: str
    number: int
    caller: Caller
    kind: str
    lane: Lane
    waited_seconds: float
    request: dict[str, Any]
    columns: list[str]
    dataset: Dataset
    inline: bool

    @property
    def key(self) -> dict[str, str]:
        return {"job": self.job_id, "token": self.token}


class Queue:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database, self._lease = database, {"lease": float(lease_seconds)}

    def claim(self, *, quick_only: bool) -> Attempt | None:
        token = uuid.uuid4().hex
        with self._database.writing(Lock.QUEUE) as connection:
            claim = _CLAIM_QUICK if quick_only else _CLAIM_ANY
            job = connection.execute(claim, {**self._lease, "lease_token": token}).first()
            if job is None:
                return None
            dataset = connection.execute(_DATASET, {"dataset": job.dataset_id}).one()
        return Attempt(
            job_id=job.id,
            token=token,
            number=job.attempts,
            caller=Caller(job.tenant, job.actor, job.request_id),
            kind=job.kind,
            lane=job.lane,
            waited_seconds=job.started_at - job.created_at,
            request=job.request,
            columns=job.needed_columns,
            dataset=as_dataset(dataset),
            inline=dataset.inline,
        )

    def owns(self, attempt: Attempt) -> bool:
        with self._database.reading() as connection:
            return connection.execute(_OWNS, attempt.key).first() is not None

    def renew(self, attempt: Attempt, progress: float, lane: Lane) -> bool:
        """Like the methods below, returns whether the attempt still had the job."""
        with self._database.writing() as connection:
            values = {**attempt.key, **self._lease, "progress": progress, "lane": lane}
            return connection.execute(_RENEW, values).rowcount > 0

    def succeed(self, attempt: Attempt, result: dict[str, Any], models: Models, scores: bytes | None = None) -> bool:
        return self._end(attempt, {"status": "succeeded", "progress": 1, "result": result}, models, scores)

    def fail(self, attempt: Attempt, error: Problem) -> bool:
        return self._end(attempt, {"status": "failed", "error": error.model_dump()}, ())

    def _end(self, attempt: Attempt, values: dict[str, Any], models: Models, scores: bytes | None = None) -> bool:
        caller, added = attempt.caller, json_size(values)
        with self._database.writing() as connection:
            if scores is not None:  # Before the job's row, as a deletion of the dataset takes them.
                connection.execute(_DATASET.with_for_update(read=True), {"dataset": attempt.dataset.id})
            if not connection.execute(_END, {**attempt.key, **values, "added": added}).rowcount:
                return False
            for result, document in models:
                added += insert_model(connection, caller.tenant, result, document)
                record(connection, caller, "created", "model", result.model_id)
            if scores is not None:
                added += insert_scores(connection, caller.tenant, attempt.job_id, attempt.dataset.id, scores)
            if attempt.inline:
                drop_inline_dataset(connection, caller.tenant, attempt.dataset.id)
            charge(connection, caller.tenant, added)  # Finished work is kept, even past the tenant's limit.
        self._database.announce(attempt.job_id)
        if attempt.inline:
            self._database.scrub()
        return True

    def hand_back(self, attempt: Attempt, lane: Lane) -> bool:
        """Queues a job again without counting the attempt, which was stopped through no fault of its own."""
        with self._database.writing() as connection:
            handing = _UPDATE_OWNED.values(**_QUEUED, attempts=jobs.c.attempts - 1, lane=lane)
            return connection.execute(handing, attempt.key).rowcount > 0

    def abandon(self, attempt: Attempt) -> bool:
        """Queues a job again after its process died, unless it has had its attempts."""
        return self._recover(attempt.job_id, jobs.c.lease_token == attempt.token)

    def recover(self, *, everything: bool = False) -> list[str]:
        """The same for each job whose lease has ended, or for all that are running. Returns their ids."""
        lost = jobs.c.status == "running"
        if not everything:
            lost &= jobs.c.lease_ends_at < NOW
        with self._database.reading() as connection:
            found = connection.scalars(select(jobs.c.id).where(lost)).all()
        return [job_id for job_id in found if self._recover(job_id, lost)]

    def _recover(self, job_id: str, lost: ColumnElement[bool]) -> bool:
        changing = update(jobs).where(jobs.c.id == job_id, lost)
        with self._database.writing() as connection:
            if connection.execute(changing.where(jobs.c.attempts < MOST_ATTEMPTS).values(_QUEUED)).rowcount:
                return True
            failing = changing.values(**ENDED, status="failed", error=_DIED.model_dump())
            job = connection.execute(failing.returning(jobs.c.tenant, jobs.c.dataset_id)).first()
            if job is None:
                return False
            drop_inline_dataset(connection, job.tenant, job.dataset_id)
        self._database.announce(job_id)
        self._database.scrub()
        return True

    def backlog(self) -> Sequence[Row[str, str, int, float]]:
        """For each status and lane that has active jobs: their number, and the age of the oldest."""
        counts = select(jobs.c.status, jobs.c.lane, func.count(), NOW - func.min(jobs.c.created_at))
        with self._database.reading() as connection:
            return connection.execute(counts.where(jobs.c.status.in_(ACTIVE)).group_by("status", "lane")).all()
