"""The compute process. It has no database, and it exits the moment its parent's pipe closes."""

import gc
import os
import queue
import signal
import sys
import threading
import time
from typing import IO, Any

from app.logs import start_logging
from lssfit.progress import Report
from workers import pipe

_REPORT_SECONDS = 0.1


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # These often reach the whole group, and the parent decides.
        signal.signal(number, signal.SIG_IGN)
    start_logging("warning")
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # A stray print must not reach a reply or a log.
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(tasks,), daemon=True).start()

    # Only now, so that a parent that dies during the imports is noticed.
    from lssfit.examples import warm_up  # noqa: PLC0415
    from workers.tasks import perform  # noqa: PLC0415

    if "draws" in sys.argv:
        import app.views  # noqa: F401, PLC0415
        import lssfit.plots.drawing  # noqa: F401, PLC0415
    else:
        warm_up()
    gc.freeze()
    pipe.send(replies, "warm")
    while True:
        pipe.send(replies, perform(tasks.get(), _reporter(replies)))


def _listen(tasks: queue.SimpleQueue[Any]) -> None:
    try:
        # Not sys.stdin, which a forked helper closes, and so needs the lock of.
        with open(sys.stdin.fileno(), "rb", closefd=False) as orders:
            while True:
                tasks.put(pipe.receive(orders))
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


if __name__ == "__main__":
    main()
