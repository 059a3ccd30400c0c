"""Heavy work in the web process takes turns within its tenant. That bounds memory, and leaves others threads."""

import asyncio
from collections import defaultdict
from contextlib import AbstractAsyncContextManager, nullcontext

from app.schemas.callers import Caller

HEAVY_BYTES = 2**16


class Turns:
    def __init__(self, at_once: int = 2) -> None:
        self._by_tenant: defaultdict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(at_once))

    def take(self, caller: Caller, *, heavy: bool = True) -> AbstractAsyncContextManager[None]:
        return self._by_tenant[caller.tenant] if heavy else nullcontext()
