"""What every service process does by the clock. It does no harm if several do it at once."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from app.logs import log
from app.repeating import repeating
from app.schemas.callers import Caller
from app.schemas.problems import RefusalError
from app.settings import Settings
from app.store import Store

_SWEEP_SECONDS = 1
_EXPIRY_SECONDS = 5
_BATCH = 100


class Housekeeping:
    def __init__(self, store: Store, settings: Settings, publish: Callable[[str], None]) -> None:
        self._store, self._settings, self._publish = store, settings, publish
        self._reachable_since: float | None = None

    def start(self, until: threading.Event) -> None:
        repeating("recovering jobs", self._recover, until, _SWEEP_SECONDS)
        repeating("erasing old data", self._expire, until, _EXPIRY_SECONDS)

    def _recover(self) -> None:
        since, self._reachable_since = self._reachable_since or time.monotonic(), None
        # After an outage of the database every lease has ended. Live workers get a moment to renew theirs.
        if time.monotonic() - since < min(3, self._settings.lease_seconds):
            self._store.database.ping()
        else:
            for job_id in self._store.queue.recover():
                log(logging.WARNING, "lease_ended", job_id=job_id)
                self._publish(job_id)
        self._reachable_since = since

    def _expire(self) -> None:
        self._store.database.finish_scrub()
        self._store.admissions.forget_old_keys()
        if self._settings.retention_days is None:
            return
        for objects in (self._store.jobs, self._store.datasets):
            while old := objects.older_than(self._settings.retention_days * 86_400, _BATCH):
                for tenant, object_id in old:
                    with suppress(RefusalError):  # Another process was first, or a job has just come to need it.
                        objects.delete(Caller(tenant, "retention"), object_id, "expired")
