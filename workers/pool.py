"""A thread for each compute process, which takes the job whose turn it is. Both modes run jobs this way."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from app.logs import log
from app.repeating import repeating
from app.settings import Settings
from app.store import Store
from app.store.queue import Attempt
from workers.bell import Bell
from workers.process import ComputeProcess, ProcessDiedError
from workers.supervisor import Supervisor

_LAST_WRITE_SECONDS = 10


class Pool:
    """There is one more process than long jobs may fill, so a quick job never waits for a long one."""

    def __init__(self, store: Store, settings: Settings, processes: list[ComputeProcess]) -> None:
        self._queue, self._settings, self._processes = store.queue, settings, processes
        self._draining, self._stopping = threading.Event(), threading.Event()
        self._supervisor = Supervisor(store, settings, self._stopping)
        self._claiming = threading.Lock()
        self._long_slots: set[int] = set()
        self._threads: list[threading.Thread] = []
        self.bell = Bell(len(processes))

    def start(self) -> None:
        steps: list[Callable[[], None]] = [partial(self._serve, slot) for slot in range(len(self._processes))]
        self._threads = [repeating("taking jobs", step, self._draining) for step in steps]

    def publish(self, job_id: str) -> None:
        self.bell.ring()

    def warm_processes(self) -> int:
        return 0 if self._draining.is_set() else sum(process.ready for process in self._processes)

    def obstacle(self) -> str | None:
        return None if self.warm_processes() else "No compute process is warm."

    def drain(self) -> bool:
        """Takes no more jobs. Returns whether the last has ended."""
        self._draining.set()
        for _ in self._threads:
            self.bell.ring()
        return not any(thread.is_alive() for thread in self._threads)

    def stop(self) -> None:
        """Jobs that are still running go back to the queue."""
        self._stopping.set()
        deadline = time.monotonic() + _LAST_WRITE_SECONDS
        while not self.drain() and time.monotonic() < deadline:
            for process in self._processes:
                process.kill()
            time.sleep(0.02)
        for process in self._processes:
            process.close()

    def _serve(self, slot: int) -> None:
        process = self._processes[slot]
        if not process.ready:
            self._warm(slot)
        elif attempt := self._claim(slot):
            try:
                self._supervisor.run(attempt, process, partial(self._may_run_long, slot))
            finally:
                self._long_slots.discard(slot)
                self.bell.job_ended()
                if not process.ready:  # Another thread must take over while this one's process is replaced.
                    self.bell.ring()
        else:
            self.bell.sleep(slot, self._settings.poll_seconds)

    def _claim(self, slot: int) -> Attempt | None:
        with self._claiming:
            attempt = self._queue.claim(quick_only=len(self._long_slots) >= self._settings.workers)
            if attempt and attempt.lane == "long":
                self._long_slots.add(slot)
            return attempt

    def _may_run_long(self, slot: int) -> bool:
        with self._claiming:
            if len(self._long_slots) < self._settings.workers:
                self._long_slots.add(slot)
            return slot in self._long_slots

    def _warm(self, slot: int) -> None:
        process = self._processes[slot]
        try:
            process.wait_until_warm()
        except ProcessDiedError:
            process.close()
            if not self._draining.wait(0.1):
                log(logging.INFO, "process_replaced", exit_code=process.exit_code)
                self._processes[slot] = ComputeProcess()
