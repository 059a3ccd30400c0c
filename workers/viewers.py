"""The web process's own compute processes, which draw plots. They start when first needed."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from app.logs import log
from app.repeating import repeating
from app.schemas.problems import Problem, RefusalError, problem
from app.settings import Settings
from lssfit.progress import unreported
from workers.process import ComputeProcess, ProcessDiedError
from workers.tasks import Failure, without_progress

_WATCH_SECONDS = 0.2
_DIED = problem(503, "viewer_died", "The process that was working this out stopped. Try again.")


class Viewers:
    size = 2

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._idle: list[ComputeProcess] = []
        self._busy: set[ComputeProcess] = set()

    def prepare(self) -> None:
        with self._lock:
            if not (self._idle or self._busy):
                self._idle.append(ComputeProcess(draws=True))

    def run(self, work: Callable[[], bytes]) -> bytes:
        process, finished, began = self._take(), threading.Event(), time.monotonic()
        breaches: list[Problem] = []

        def watch() -> None:
            if not finished.is_set() and (breach := self._breach(process, time.monotonic() - began)):
                breaches.append(breach)
                process.kill()

        try:
            if not process.ready:
                process.wait_until_warm()
            began = time.monotonic()
            watching = repeating("watching a view", watch, finished, _WATCH_SECONDS)
            reply = process.run(partial(without_progress, work), unreported)
            finished.set()
            watching.join()
        except ProcessDiedError:
            reply = Failure(breaches[0] if breaches else _DIED)
        finally:
            finished.set()
            self._give_back(process)
        if not isinstance(reply, Failure):
            return reply
        if reply.fault:
            log(logging.ERROR, "view_fault", **reply.fault)
        raise RefusalError(reply.problem.status, reply.problem.code, reply.problem.detail)

    def stop(self) -> None:
        with self._lock:
            for process in (*self._idle, *self._busy):
                process.close()

    def _take(self) -> ComputeProcess:
        with self._lock:
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            self._busy.add(process := self._idle.pop() if self._idle else ComputeProcess(draws=True))
        return process

    def _give_back(self, process: ComputeProcess) -> None:
        with self._lock:
            self._busy.remove(process)
            self._idle.append(process) if process.ready else process.close()

    def _breach(self, process: ComputeProcess, seconds: float) -> Problem | None:
        most_seconds, most_megabytes = self._settings.view_seconds, self._settings.job_megabytes
        if seconds > most_seconds:
            return problem(422, "time_limit", f"This takes more than {most_seconds:g} seconds (--view-seconds).")
        if process.megabytes() > most_megabytes:
            return problem(422, "memory_limit", f"This needs more than {most_megabytes} MB (--job-megabytes).")
        return None
