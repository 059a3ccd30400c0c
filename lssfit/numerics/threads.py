"""Threads: ours, which pay only on long arrays, and those of BLAS, which on small matrices only wait for each other."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_ROWS_FOR_THREADS = 20_000  # With fewer, NumPy lets go of Python's lock too briefly.


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    return _controller().limit(limits=1, user_api="blas")


def in_threads(tasks: Sequence[Callable[[], Any]], rows: int, cores: int) -> list[Any]:
    """Their results. They start in order, the first in this thread, and all under the caller's `np.errstate`."""
    if cores < 2 or rows < _ROWS_FOR_THREADS:
        return [task() for task in tasks]
    results: list[Any] = [None] * len(tasks)
    left = enumerate(tasks)

    def work() -> None:
        for position, task in left:
            results[position] = task()

    with ThreadPoolExecutor(cores - 1) as threads:
        first = next(left)[1]
        helpers = [threads.submit(copy_context().run, work) for _ in range(min(cores, len(tasks)) - 1)]
        results[0] = first()
        work()
        for helper in helpers:
            helper.result()
    return results
