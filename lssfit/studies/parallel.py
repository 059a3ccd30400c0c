"""Spreads independent pieces of work over cores, by forking: NumPy on a few thousand rows holds Python's lock."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection

from lssfit.progress import Report, part_of

_MOST_ITEMS = 2_000  # Their numbers must fit in a pipe's buffer.


def map_on_cores[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], cores: int, report: Report
) -> list[Result]:
    """This process works too. Items start in order, so put the slow ones first."""
    if (count := len(items)) > _MOST_ITEMS:
        starts = range(0, count, _MOST_ITEMS)
        steps = (part_of(report, start / count, min(start + _MOST_ITEMS, count) / count) for start in starts)
        batches = (items[start : start + _MOST_ITEMS] for start in starts)
        return [
            own for batch, step in zip(batches, steps, strict=True) for own in map_on_cores(work, batch, cores, step)
        ]
    results: dict[int, Result] = {}
    with ExitStack() as stack:
        tickets, filling = os.pipe()
        stack.callback(os.close, tickets)
        os.write(filling, b"".join(number.to_bytes(2) for number in range(len(items))))
        os.close(filling)
        answers = [_fork(work, items, tickets, stack) for _ in range(min(cores, len(items)) - 1)]
        for number in _taken(tickets):
            report(number / len(items))
            results[number] = work(items[number])
        for answer in answers:
            try:
                more = answer.recv()
            except EOFError:  # Nothing else kills a helper and spares its parent.
                raise MemoryError from None
            if isinstance(more, Exception):
                raise more
            results |= more
    return [results[number] for number in range(len(items))]


def _taken(tickets: int) -> Iterator[int]:
    while ticket := os.read(tickets, 2):
        yield int.from_bytes(ticket)


def _fork[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], tickets: int, stack: ExitStack
) -> Connection:
    def help_out() -> None:
        threading.Thread(target=_end_with_parent, daemon=True).start()
        os.nice(5)  # Another job's only process comes first.
        try:
            answering.send({number: work(items[number]) for number in _taken(tickets)})
        except Exception as error:
            answering.send(error)

    answer, answering = multiprocessing.Pipe(duplex=False)
    helper = multiprocessing.get_context("fork").Process(target=help_out)
    with answering:
        helper.start()
    stack.callback(helper.join)
    stack.callback(helper.kill)
    return stack.enter_context(answer)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
