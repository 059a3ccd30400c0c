"""The compute process. It has no database, and it exits the moment its parent's pipe closes."""

import gc
import os
import queue
import signal
import sys
import threading
from typing import Any

from workers import pipe


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not corrupt a reply.
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(tasks,), daemon=True).start()

    # Only now, so that a parent that dies during the imports is noticed.
    from lssfit.examples import warm_up  # noqa: PLC0415
    from workers.tasks import perform  # noqa: PLC0415

    warm_up()
    gc.freeze()
    pipe.send(replies, "warm")
    while True:
        pipe.send(replies, perform(tasks.get()))


def _listen(tasks: queue.SimpleQueue[Any]) -> None:
    try:
        while True:
            tasks.put(pipe.receive(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
