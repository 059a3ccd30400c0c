"""Wakes an idle worker thread when a job may be waiting."""

import threading


class Bell:
    def __init__(self, sleepers: int) -> None:
        self._most = sleepers
        self._rings = self._asleep = 0
        lock = threading.Lock()
        self._rung, self._freed = threading.Condition(lock), threading.Condition(lock)

    def ring(self) -> None:
        """A ring that finds nobody asleep is kept: a thread may have just seen an empty queue."""
        with self._rung:
            self._rings = min(self._rings + 1, self._most)
            self._rung.notify()

    def sleep(self, seconds: float) -> None:
        with self._rung:
            self._asleep += 1
            self._freed.notify()
            if self._rung.wait_for(lambda: self._rings, seconds):
                self._rings -= 1
            self._asleep -= 1

    def job_ended(self) -> None:
        with self._freed:
            self._freed.notify()

    def wait_for_room(self, seconds: float) -> None:
        """Returns once a further ring could be answered."""
        with self._freed:
            if self._asleep <= self._rings:
                self._freed.wait(seconds)
