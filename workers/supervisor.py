"""Sees one job through: claims it, watches the process that computes it, and writes the outcome."""

import threading
import time
from collections.abc import Callable

from app.analyses.registry import JobInputs
from app.logs import describe_fault, log
from app.schemas.problems import Problem, RefusalError, problem
from app.settings import Settings
from app.store import Store
from app.store.jobs import LEASE_SECONDS, Attempt
from workers.process import ComputeProcess, ProcessDiedError
from workers.tasks import Success, Task

_WATCH_SECONDS = 0.2


class Supervisor:
    def __init__(self, store: Store, settings: Settings, on_change: Callable[[str], None]) -> None:
        self._store, self._settings, self._on_change = store, settings, on_change
        self.stopping = threading.Event()

    def run(self, job_id: str, process: ComputeProcess) -> bool:
        """Does nothing unless the job is queued. Returns whether it may need another attempt."""
        attempt = self._store.jobs.claim(job_id)
        if attempt is None:
            return False
        try:
            return self._see_through(attempt, process)
        finally:
            self._on_change(job_id)
            if attempt.inline:
                self._store.database.scrub()

    def _see_through(self, attempt: Attempt, process: ComputeProcess) -> bool:
        jobs, watch = self._store.jobs, _Watch(self._store, self._settings, attempt, process)
        try:
            with watch:
                reply = process.run(self._task(attempt))
        except RefusalError:  # It was cancelled, and its data deleted, before they were read.
            return False
        except ProcessDiedError:
            if watch.breach:
                jobs.fail(attempt, watch.breach)
            elif self.stopping.is_set():
                jobs.hand_back(attempt)
            else:
                jobs.abandon(attempt)
                return True
            return False
        if isinstance(reply, Success):
            jobs.succeed(attempt, reply.result, reply.models)
        else:
            if reply.fault:
                log.error("Job %s failed: %s", attempt.job_id, reply.fault)
            jobs.fail(attempt, reply.problem)
        return False

    def _task(self, attempt: Attempt) -> Task:
        dataset = attempt.dataset
        table = self._store.datasets.load(dataset, attempt.columns)
        inputs = JobInputs(table, dataset.types, None if attempt.inline else dataset.id, dataset.data_hash)
        return Task(attempt.kind, {**attempt.request, "dataset_id": dataset.id}, inputs)


class _Watch(threading.Thread):
    """Renews the lease, and kills the process if the job is taken away or passes a limit."""

    def __init__(self, store: Store, settings: Settings, attempt: Attempt, process: ComputeProcess) -> None:
        super().__init__(daemon=True)
        self._jobs, self._settings, self._attempt, self._process = store.jobs, settings, attempt, process
        self._finished = threading.Event()
        self._began = self._renewed = time.monotonic()
        self.breach: Problem | None = None

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self.join()

    def run(self) -> None:
        while not self._finished.wait(_WATCH_SECONDS):
            self.breach = self._breach()
            if self.breach or not self._still_ours():
                self._process.kill()
                return

    def _breach(self) -> Problem | None:
        seconds, megabytes = self._settings.job_seconds, self._settings.job_megabytes
        if time.monotonic() - self._began > seconds:
            return problem(422, "time_limit", f"The job ran past the limit of {seconds:g} seconds (--job-seconds).")
        if self._process.megabytes() > megabytes:
            return problem(
                422, "memory_limit", f"The job used more than the limit of {megabytes} MB (--job-megabytes)."
            )
        return None

    def _still_ours(self) -> bool:
        try:
            if time.monotonic() - self._renewed > LEASE_SECONDS / 6:
                self._jobs.renew(self._attempt)
                self._renewed = time.monotonic()
            return self._jobs.owns(self._attempt)
        except Exception as error:  # The database may be back by the time there is a result to write.
            log.error("Could not check job %s: %s", self._attempt.job_id, describe_fault(error))
            return True
