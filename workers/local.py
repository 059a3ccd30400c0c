"""Dispatch inside the service's own process: a queue of job ids, and a thread for each compute process."""

import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from app.logs import describe_fault, log
from app.store import Store
from workers.process import ComputeProcess, ProcessDiedError
from workers.supervisor import Supervisor

_SWEEP_SECONDS = 5.0
_IDLE_CHECK_SECONDS = 0.5


class LocalWorkers:
    def __init__(self, store: Store, supervisor: Supervisor, processes: list[ComputeProcess]) -> None:
        self._store, self._supervisor, self._processes = store, supervisor, processes
        self._queue: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._threads = [self._thread(partial(self._serve, slot), 0) for slot in range(len(processes))]
        self._threads.append(self._thread(self._sweep, _SWEEP_SECONDS))

    def publish(self, job_id: str) -> None:
        self._queue.put(job_id)

    def ready(self) -> bool:
        return any(process.ready for process in self._processes)

    def start(self) -> None:
        # This process alone has the data folder, so whatever is marked as running was cut off.
        self._store.jobs.recover(math.inf)
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._supervisor.stopping.set()
        for _ in self._processes:
            self._queue.put(None)
        for thread in self._threads:
            while thread.is_alive():
                for process in self._processes:
                    process.kill()
                thread.join(0.1)
        for process in self._processes:
            process.close()

    def _thread(self, step: Callable[[], None], pause: float) -> threading.Thread:
        def repeat() -> None:
            stopping = self._supervisor.stopping
            while not stopping.is_set():
                try:
                    step()
                except Exception as error:  # A job that this strands is recovered when its lease ends.
                    log.error("A worker met a fault: %s", describe_fault(error))
                    stopping.wait(1)
                stopping.wait(pause)

        return threading.Thread(target=repeat, daemon=True)

    def _serve(self, slot: int) -> None:
        process = self._processes[slot]
        if not process.ready:
            self._warm(slot)
            return
        with suppress(queue.Empty):
            job_id = self._queue.get(timeout=_IDLE_CHECK_SECONDS)
            if job_id is not None and (not process.ready or self._supervisor.run(job_id, process)):
                self.publish(job_id)

    def _warm(self, slot: int) -> None:
        process = self._processes[slot]
        try:
            process.wait_until_warm()
        except ProcessDiedError:
            process.close()
            if not self._supervisor.stopping.wait(_IDLE_CHECK_SECONDS / 5):
                self._processes[slot] = ComputeProcess()

    def _sweep(self) -> None:
        self._store.jobs.recover(time.time())
        if self._queue.empty():
            for job_id in self._store.jobs.queued():
                self.publish(job_id)
