"""Has heavy work done in other processes, so that it never holds this one's interpreter lock."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Protocol

from starlette.concurrency import run_in_threadpool

from app.api.turns import Turns
from app.schemas.callers import Caller

LARGE_BYTES = 2**19  # A smaller body is read in less time than a process takes to start.


class Processes(Protocol):
    size: int

    def run[Result](self, work: Callable[[], Result]) -> Result:
        """For up to `size` threads at once."""


class Apart:
    """A tenant has one process at a time, which leaves others room."""

    def __init__(self, processes: Processes) -> None:
        self.processes = processes
        self._turns, self._room = Turns(at_once=1), asyncio.Semaphore(processes.size)

    @asynccontextmanager
    async def turn(self, caller: Caller) -> AsyncIterator[None]:
        async with self._turns.take(caller), self._room:
            yield

    async def run[Result](self, caller: Caller, prepare: Callable[[], Callable[[], Result]]) -> Result:
        """`prepare` runs in a thread once it is the caller's turn, and returns the work for the other process."""
        async with self.turn(caller):
            return await run_in_threadpool(lambda: self.processes.run(prepare()))
