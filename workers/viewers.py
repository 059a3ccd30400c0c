"""The web process's own compute processes, which draw plots and read large bodies. They start when first needed."""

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
_READER_IDLE_SECONDS = 3  # It then gives back its memory, and what is left there of a file.
_DIED = problem(503, "viewer_died", "The process that was working this out stopped. Try again.")


class _Processes:
    size = 2

    def __init__(self, settings: Settings, *, draws: bool) -> None:
        self._settings, self._draws, self._lock = settings, draws, threading.Lock()
        self._idle: list[ComputeProcess] = []
        self._busy: set[ComputeProcess] = set()
        self._retirement: threading.Timer | None = None

    def prepare(self) -> None:
        with self._lock:
            if not (self._idle or self._busy):
                self._idle.append(ComputeProcess(draws=self._draws))

    def run[Result](self, work: Callable[[], Result]) -> Result:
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
            self._busy.add(process := self._idle.pop() if self._idle else ComputeProcess(draws=self._draws))
        return process

    def _give_back(self, process: ComputeProcess) -> None:
        with self._lock:
            self._busy.remove(process)
            self._idle.append(process) if process.ready else process.close()
            if not self._draws:
                if self._retirement:
                    self._retirement.cancel()
                self._retirement = threading.Timer(_READER_IDLE_SECONDS, self._retire)
                self._retirement.daemon = True
                self._retirement.start()

    def _retire(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _breach(self, process: ComputeProcess, seconds: float) -> Problem | None:
        settings, most_megabytes = self._settings, self._settings.job_megabytes
        most_seconds, limited = (settings.view_seconds, "view") if self._draws else (settings.job_seconds, "job")
        if seconds > most_seconds:
            return problem(422, "time_limit", f"This takes more than {most_seconds:g} seconds (--{limited}-seconds).")
        if process.megabytes() > most_megabytes:
            return problem(422, "memory_limit", f"This needs more than {most_megabytes} MB (--job-megabytes).")
        return None


class Viewers(_Processes):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, draws=True)
        self.readers = _Processes(settings, draws=False)  # Apart, so that an upload never waits for a plot.

    def stop(self) -> None:
        self.readers.stop()
        super().stop()
