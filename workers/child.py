"""The compute process. It has no database, and it exits the moment its parent's pipe closes."""

import gc
import os
import queue
import threading
import time
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

from lssfit.examples import warm_up
from lssfit.progress import Report
from workers import pipe
from workers.tasks import perform

_REPORT_SECONDS = 0.1


def serve(orders: int, replies: int, *, draws: bool) -> None:
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders, tasks), daemon=True).start()
    if draws:
        import_module("app.views")
        import_module("lssfit.plots.drawing")
    else:
        warm_up()  # Again, so that the first job does not wait for this process's copies of the pages it writes to.
    gc.freeze()
    with suppress(BrokenPipeError), open(replies, "wb") as answering:
        pipe.send(answering, "warm")
        while True:
            pipe.send(answering, perform(tasks.get(), _reporter(answering)))


def _listen(orders: int, tasks: queue.SimpleQueue[Any]) -> None:
    try:
        with open(orders, "rb") as listening:
            while True:
                tasks.put(pipe.receive(listening))
    finally:
        os._exit(0)


def _reporter(replies: IO[bytes]) -> Report:
    reported = time.monotonic()

    def report(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_SECONDS:
            pipe.send(replies, float(share))
            reported = time.monotonic()

    return report
