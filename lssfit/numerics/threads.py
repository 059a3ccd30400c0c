"""Threads: ours, which pay only on long arrays, and those of BLAS, which on small matrices only wait for each other."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

_ROWS_FOR_THREADS = 20_000  # With fewer, NumPy lets go of Python's lock too briefly.
_RUN_ROWS = 8192  # Temporaries of this length stay in cache.
_LONG_RUN_ROWS = 32_768
_ROWS_FOR_SHARES, _MOST_SHARES = 60_000, 16

_cores = ContextVar("cores", default=1)


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    return _controller().limit(limits=1, user_api="blas")


@contextmanager
def using_cores(cores: int) -> Iterator[None]:
    token = _cores.set(cores)
    try:
        with one_blas_thread():
            yield
    finally:
        _cores.reset(token)


def runs(rows: int, within: slice | None = None) -> Iterator[slice]:
    """Of all the rows, or of one share of them."""
    start, stop = (within.start, within.stop) if within else (0, rows)
    count = -(-(stop - start) // (_LONG_RUN_ROWS if within and rows >= _ROWS_FOR_SHARES else _RUN_ROWS))
    return _even_parts(start, stop, count)


def shares(rows: int) -> Iterator[slice]:
    """They do not depend on the cores, and so neither does the rounding of a sum over them."""
    return _even_parts(0, rows, min(2 * (rows // _ROWS_FOR_SHARES), _MOST_SHARES) or 1)


def by_shares[Result](work: Callable[[slice], Result], rows: int) -> list[Result]:
    if rows < _ROWS_FOR_SHARES:
        return [work(slice(0, rows))]
    return in_threads([partial(work, share) for share in shares(rows)], rows)


def _even_parts(start: int, stop: int, count: int) -> Iterator[slice]:
    return (slice(start + (stop - start) * k // count, start + (stop - start) * (k + 1) // count) for k in range(count))


def in_threads(tasks: Sequence[Callable[[], Any]], rows: int) -> list[Any]:
    """Their results. They start in order, the first in this thread, and all under the caller's `np.errstate`."""
    if (cores := min(_cores.get(), len(tasks))) < 2 or rows < _ROWS_FOR_THREADS:
        return [task() for task in tasks]
    results: list[Any] = [None] * len(tasks)
    left = enumerate(tasks)

    def work() -> None:
        for position, task in left:
            results[position] = task()

    with ThreadPoolExecutor(cores - 1) as threads:
        first = next(left)[1]
        helpers = [threads.submit(copy_context().run, work) for _ in range(cores - 1)]
        results[0] = first()
        work()
        for helper in helpers:
            helper.result()
    return results
