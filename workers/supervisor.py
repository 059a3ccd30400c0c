"""Sees one attempt at a job through: feeds the process that computes it, and writes the outcome."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from app import metrics
from app.analyses.registry import ANALYSES, JobInputs
from app.logs import Outage, describe_fault, log
from app.schemas.jobs import model_ids
from app.schemas.problems import INTERNAL, RefusalError
from app.settings import Settings
from app.store import Store
from app.store.database import UNAVAILABLE
from app.store.queue import Attempt
from workers.process import ComputeProcess, ProcessDiedError
from workers.tasks import Success, Task
from workers.watch import Watch

_RETRY_SECONDS = 0.5


class Supervisor:
    def __init__(self, store: Store, settings: Settings, stopping: threading.Event) -> None:
        self._store, self._settings, self._stopping = store, settings, stopping

    def run(self, attempt: Attempt, process: ComputeProcess, may_run_long: Callable[[], bool]) -> None:
        caller, began = attempt.caller, time.monotonic()
        ids = {"job_id": attempt.job_id, "request_id": caller.request_id, "tenant": caller.tenant}
        log(logging.INFO, "attempt_started", **ids, kind=attempt.kind, lane=attempt.lane, attempt=attempt.number)
        metrics.WAIT_SECONDS.labels(attempt.lane).observe(attempt.waited_seconds)
        try:
            outcome = self._see_through(attempt, process, may_run_long)
        except UNAVAILABLE:  # This process is stopping. The lease will end.
            outcome = "interrupted"
        except Exception as error:
            log(logging.ERROR, "job_fault", **ids, **describe_fault(error))
            outcome = self._write("failed", partial(self._store.queue.fail, attempt, INTERNAL))
        seconds = time.monotonic() - began
        log(logging.INFO, "attempt_ended", **ids, outcome=outcome, seconds=round(seconds, 4))
        metrics.ATTEMPTS.labels(attempt.kind, outcome).inc()
        metrics.RUN_SECONDS.labels(attempt.kind).observe(seconds)

    def _see_through(self, attempt: Attempt, process: ComputeProcess, may_run_long: Callable[[], bool]) -> str:
        queue = self._store.queue
        watch = Watch(queue, self._settings, attempt, process, may_run_long)
        try:
            with watch:
                reply = process.run(self._persistently(partial(self._task, attempt)), watch.report)
        except RefusalError as gone:  # Something that it names was deleted; or it was cancelled, and its data with it.
            return self._write("failed", partial(queue.fail, attempt, gone.problem))
        except ProcessDiedError:
            if watch.breach:
                return self._write("failed", partial(queue.fail, attempt, watch.breach))
            if watch.crowded_out:
                return self._write("moved_to_long_lane", partial(queue.hand_back, attempt, watch.lane))
            if self._stopping.is_set():
                return self._write("interrupted", partial(queue.hand_back, attempt, watch.lane))
            return self._write("process_died", partial(queue.abandon, attempt))
        if isinstance(reply, Success):
            return self._write("succeeded", partial(queue.succeed, attempt, reply.result, reply.models, reply.scores))
        if reply.fault:
            log(logging.ERROR, "job_fault", job_id=attempt.job_id, **reply.fault)
        return self._write("failed", partial(queue.fail, attempt, reply.problem))

    def _task(self, attempt: Attempt) -> Task:
        dataset = attempt.dataset
        table = self._store.datasets.load(dataset, attempt.columns)
        dataset_id = None if attempt.inline else dataset.id
        request = attempt.request | ({"dataset_id": dataset.id} if ANALYSES[attempt.kind].takes_table else {})
        models = self._store.models.opened(attempt.caller, model_ids(attempt.request))
        settings, datasets, test_id = self._settings, self._store.datasets, attempt.request.get("test_dataset_id")
        test = None if test_id is None else datasets.load(datasets.get(attempt.caller, test_id), attempt.columns)
        inputs = JobInputs(
            table, dataset.types, dataset_id, dataset.data_hash, models, test, settings.limits, settings.job_cores
        )
        return Task(attempt.kind, request, inputs)

    def _write(self, outcome: str, change: Callable[[], bool]) -> str:
        return outcome if self._persistently(change) else "taken_away"

    def _persistently[Result](self, action: Callable[[], Result]) -> Result:
        """Waits out a restart of the database. The attempt's token makes it safe to repeat a write."""
        outage = Outage("storing or loading a job")
        while True:
            try:
                return action()
            except UNAVAILABLE as error:
                outage.failed(error)
                if self._stopping.wait(_RETRY_SECONDS):
                    raise
