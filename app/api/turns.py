"""Heavy work in the web process takes turns within its tenant. That bounds memory, and leaves others threads."""

import asyncio
import time
from collections import defaultdict
from contextlib import AbstractAsyncContextManager, nullcontext

from app.schemas.callers import Caller
from app.schemas.problems import RefusalError
from lssfit.progress import Report

HEAVY_BYTES = 2**16
_SECONDS_TO_JUDGE_PACE = 1


class Turns:
    def __init__(self, at_once: int = 2) -> None:
        self._by_tenant: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(at_once))

    def take(self, caller: Caller, *, heavy: bool = True) -> AbstractAsyncContextManager[None]:
        return self._by_tenant[caller.tenant] if heavy else nullcontext()


def pace(limit: float, subject: str) -> Report:
    """Ends a turn as soon as it is plain that the work would pass the limit."""
    began = time.monotonic()

    def check(share: float) -> None:
        spent = time.monotonic() - began
        if spent > limit or (spent > _SECONDS_TO_JUDGE_PACE and spent > 2 * limit * share):
            detail = f"{subject} would take more than {limit:g} seconds, the limit. Send fewer of them at a time."
            raise RefusalError(422, "time_limit", detail)

    return check
