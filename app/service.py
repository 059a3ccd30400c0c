"""Wires the store, the workers and the API together, for `lssfit serve` and `lssfit worker`."""

import threading
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING

from app.api.application import create_application
from app.api.waiting import Waiters
from app.repeating import repeating
from app.settings import Settings
from app.store import Store
from app.store.database import UNAVAILABLE
from workers.housekeeping import Housekeeping
from workers.pool import Pool
from workers.process import ComputeProcess
from workers.viewers import Viewers

if TYPE_CHECKING:
    from workers.broker import Publisher

_HEARTBEAT_SECONDS = 0.5


class Service:
    """It serves the API, or runs jobs in `processes`, or both."""

    def __init__(self, store: Store, settings: Settings, processes: list[ComputeProcess], *, api: bool) -> None:
        self._store, self._settings, self._id = store, settings, uuid.uuid4().hex
        self._draining, self._stopped = threading.Event(), threading.Event()
        self._pool = Pool(store, settings, processes) if processes else None
        self._dispatcher = self._pool or self._publisher()
        self._waiters = Waiters(store.jobs, settings.poll_seconds) if api else None
        self._viewers = Viewers(settings)
        self.application = create_application(
            store, settings, self._dispatcher, self._draining, self._waiters, self._viewers
        )

    def start(self) -> None:
        store = self._store
        if not store.database.shared:  # This process alone has the data folder, so a running job was cut off.
            store.queue.recover(everything=True)
        if self._waiters:
            store.database.listen(self._waiters.notify)
        self._dispatcher.start()
        Housekeeping(store, self._settings, self._dispatcher.publish).start(self._stopped)
        if self._pool and self._settings.broker_url:
            from workers.broker import consume  # noqa: PLC0415 - Celery would slow every embedded start

            consume(self._settings, self._pool.bell, self._draining)
            repeating("reporting to the database", self._beat, self._stopped, _HEARTBEAT_SECONDS)

    def drain(self) -> bool:
        """Takes no more jobs. Returns whether the last has ended."""
        self._draining.set()
        return self._pool is None or self._pool.drain()

    def release_waiters(self) -> None:
        if self._waiters:
            self._waiters.release()

    def stop(self) -> None:
        self._stopped.set()
        self._viewers.stop()
        if self._pool:
            self._pool.stop()
            if self._settings.broker_url:
                with suppress(*UNAVAILABLE):
                    self._beat()
        self._store.database.close()

    def _beat(self) -> None:
        self._store.heartbeats.beat(self._id, self._dispatcher.warm_processes())

    def _publisher(self) -> Publisher:
        from workers.broker import Publisher  # noqa: PLC0415

        assert self._settings.broker_url
        return Publisher(self._settings.broker_url, self._store.heartbeats)
