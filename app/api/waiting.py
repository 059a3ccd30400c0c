"""`Prefer: wait`, which holds neither a thread nor a database connection."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Header
from starlette.concurrency import run_in_threadpool

from app.schemas.jobs import ACTIVE, Job
from app.store.jobs import Jobs

LONGEST_WAIT = 300
_POLL_SECONDS = 2.0  # In case a notification is lost.

Prefer = Annotated[
    str | None,
    Header(description=f"`wait=N` holds the answer until the job ends or N seconds pass (at most {LONGEST_WAIT})."),
]


def seconds_to_wait(prefer: str | None) -> float:
    match = re.search(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+\.?[0-9]*)', prefer or "", re.IGNORECASE)
    return min(float(match[1]), LONGEST_WAIT) if match else 0


class Waiters:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._waiting: dict[str, dict[asyncio.Event, asyncio.AbstractEventLoop]] = {}

    def notify(self, job_id: str) -> None:
        """Safe from any thread."""
        for event, loop in self._waiting.get(job_id, {}).copy().items():
            loop.call_soon_threadsafe(event.set)

    async def job(self, job_id: str, seconds: float) -> Job[Any]:
        deadline, changed = time.monotonic() + seconds, asyncio.Event()
        # Registered before the first look, so that no change falls between the two.
        self._waiting.setdefault(job_id, {})[changed] = asyncio.get_running_loop()
        try:
            while True:
                changed.clear()
                job = await run_in_threadpool(self._jobs.get, job_id)
                left = deadline - time.monotonic()
                if job.status not in ACTIVE or left <= 0:
                    return job
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(left, _POLL_SECONDS)):
                        await changed.wait()
        finally:
            del self._waiting[job_id][changed]
            if not self._waiting[job_id]:
                del self._waiting[job_id]
