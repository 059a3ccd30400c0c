"""Keeps an attempt's lease and progress up to date, and kills its process when it must not go on."""

import threading
import time
from collections.abc import Callable

from app.repeating import repeating
from app.schemas.problems import Problem, problem
from app.settings import Settings
from app.store.queue import Attempt, Queue
from workers.process import ComputeProcess

_WATCH_SECONDS = 0.2
_UNFINISHED = 0.99


class Watch(threading.Thread):
    def __init__(
        self,
        queue: Queue,
        settings: Settings,
        attempt: Attempt,
        process: ComputeProcess,
        may_run_long: Callable[[], bool],
    ) -> None:
        super().__init__(daemon=True)
        self._queue, self._settings, self._attempt, self._process = queue, settings, attempt, process
        self._may_run_long = may_run_long
        self._finished = threading.Event()
        self._began = self._renewed = time.monotonic()
        self._progress, self.lane = 0.0, attempt.lane
        self._written = (self._progress, self.lane)
        self._taken_away = self.crowded_out = False
        self.breach: Problem | None = None

    def report(self, share: float) -> None:
        self._progress = max(self._progress, min(round(share, 2), _UNFINISHED))

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self.join()

    def run(self) -> None:
        if self._finished.wait(_WATCH_SECONDS):
            return
        # In a thread of its own: a database that hangs must not lift the limits.
        repeating("renewing a lease", self._keep_lease, self._finished, _WATCH_SECONDS)
        while not self._must_stop():
            if self._finished.wait(_WATCH_SECONDS / 2):
                return
        self._process.kill()

    def _must_stop(self) -> bool:
        settings, seconds = self._settings, time.monotonic() - self._began
        if seconds > settings.job_seconds:
            detail = f"The job ran past the limit of {settings.job_seconds:g} seconds (--job-seconds)."
            self.breach = problem(422, "time_limit", detail)
        elif self._process.megabytes(exact_above=settings.job_megabytes) > settings.job_megabytes:
            detail = f"The job used more than the limit of {settings.job_megabytes} MB (--job-megabytes)."
            self.breach = problem(422, "memory_limit", detail)
        elif self.lane == "quick" and seconds > settings.quick_seconds:
            self.lane, self.crowded_out = "long", not self._may_run_long()
        return bool(self.breach or self.crowded_out or self._taken_away)

    def _keep_lease(self) -> None:
        state, now = (self._progress, self.lane), time.monotonic()
        if state == self._written and now - self._renewed < self._settings.lease_seconds / 6:
            self._taken_away = not self._queue.owns(self._attempt)
        else:
            self._taken_away = not self._queue.renew(self._attempt, *state)
            self._written, self._renewed = state, now
