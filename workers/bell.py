"""Wakes an idle worker thread when a job may be waiting."""

import threading


class Bell:
    def __init__(self, sleepers: int) -> None:
        self._most = sleepers
        self._unanswered = 0
        self._asleep: list[tuple[int, threading.Event]] = []
        self._changed = threading.Condition()

    def ring(self) -> None:
        """A ring that finds nobody asleep is kept: a thread may have just seen an empty queue."""
        with self._changed:
            if self._asleep:
                # Always the same one while there is little to do, since its process's memory is then warm.
                self._asleep.sort(key=lambda sleeper: -sleeper[0])
                self._asleep.pop()[1].set()
            else:
                self._unanswered = min(self._unanswered + 1, self._most)

    def sleep(self, rank: int, seconds: float) -> None:
        sleeper = (rank, threading.Event())
        with self._changed:
            if self._unanswered:
                self._unanswered -= 1
                return
            self._asleep.append(sleeper)
            self._changed.notify()
        if not sleeper[1].wait(seconds):
            with self._changed:
                if sleeper in self._asleep:
                    self._asleep.remove(sleeper)

    def job_ended(self) -> None:
        with self._changed:
            self._changed.notify()

    def wait_for_room(self, seconds: float) -> None:
        """Returns once a further ring could be answered."""
        with self._changed:
            if not self._asleep:
                self._changed.wait(seconds)
