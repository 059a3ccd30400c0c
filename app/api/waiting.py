"""`Prefer: wait`, which holds neither a thread nor a database connection."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Header
from starlette.concurrency import run_in_threadpool

from app.schemas.callers import Caller
from app.schemas.jobs import ACTIVE, Job
from app.store.jobs import Jobs

LONGEST_WAIT = 300

Prefer = Annotated[
    str | None,
    Header(description=f"`wait=N` holds the answer until the job ends or N seconds pass (at most {LONGEST_WAIT})."),
]


def seconds_to_wait(prefer: str | None) -> float:
    match = re.search(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+\.?[0-9]*)', prefer or "", re.IGNORECASE)
    return min(float(match[1]), LONGEST_WAIT) if match else 0


class Waiters:
    def __init__(self, jobs: Jobs, poll_seconds: float) -> None:
        self._jobs, self._poll_seconds = jobs, poll_seconds  # In case a notification is lost.
        self._released = False
        self._waiting: dict[str, dict[asyncio.Event, asyncio.AbstractEventLoop]] = {}

    def notify(self, job_id: str) -> None:
        """Safe from any thread."""
        for event, loop in self._waiting.get(job_id, {}).copy().items():
            loop.call_soon_threadsafe(event.set)

    def release(self) -> None:
        """Has each request answered with its job as it stands, because the process is about to exit."""
        self._released = True
        for job_id in list(self._waiting):
            self.notify(job_id)

    async def job(self, caller: Caller, job_id: str, seconds: float) -> Job[Any]:
        deadline, changed = time.monotonic() + seconds, asyncio.Event()
        # Registered before the first look, so that no change falls between the two.
        self._waiting.setdefault(job_id, {})[changed] = asyncio.get_running_loop()
        try:
            while True:
                changed.clear()
                job = await run_in_threadpool(self._jobs.get, caller, job_id)
                left = deadline - time.monotonic()
                if job.status not in ACTIVE or left <= 0 or self._released:
                    return job
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(left, self._poll_seconds)):
                        await changed.wait()
        finally:
            del self._waiting[job_id][changed]
            if not self._waiting[job_id]:
                del self._waiting[job_id]
