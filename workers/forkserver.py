"""Imports the engine once, and forks a compute process for each request. It exits when the service's socket closes.

It never sees a row, so a new compute process holds nothing of an earlier job. Not multiprocessing's fork server, which
would inherit the service's passwords and import from the working directory.
"""

import os
import signal
import socket
import sys
import warnings
from contextlib import suppress
from select import select

from app.importing import lasting_imports
from app.logs import start_logging
from workers import pipe


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # These often reach the whole group, and the service decides.
        signal.signal(number, signal.SIG_IGN)
    start_logging("warning")
    # The one other thread is that of Arrow's allocator, which prepares for forks.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)

    with lasting_imports():  # A collection would also write to every page that the processes share.
        from lssfit.examples import warm_up  # noqa: PLC0415 - after the signals and the log are seen to
        from workers import child  # noqa: PLC0415

        warm_up()
    if request := _fork_on_request():
        draws, orders, replies = request
        child.serve(orders, replies, draws=draws)
    os._exit(0)


def _fork_on_request() -> tuple[bool, int, int] | None:
    """Returns in each new process with its request, and in this one with None once the service has gone."""
    requests = socket.socket(fileno=sys.stdin.fileno())
    exits, signalled = socket.socketpair()
    signalled.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(signalled.fileno(), warn_on_full_buffer=False)
    lifelines: dict[int, socket.socket] = {}
    while True:
        if exits in select([requests, exits], [], [])[0]:
            exits.recv(4096)
            _reap(lifelines)
            continue
        draws, descriptors, *_ = socket.recv_fds(requests, 1, 3)
        if not draws:
            return None
        orders, replies, lifeline = descriptors
        if pid := os.fork():
            os.close(orders)
            os.close(replies)
            lifelines[pid] = socket.socket(fileno=lifeline)
            _tell(lifelines[pid], pid)
            continue
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.close(lifeline)
        for inherited in (exits, signalled, *lifelines.values()):
            inherited.close()
        os.dup2(sys.stdout.fileno(), requests.detach())  # That is the null device.
        return bool(draws[0]), orders, replies


def _reap(lifelines: dict[int, socket.socket]) -> None:
    for pid in list(lifelines):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            with lifelines.pop(pid) as lifeline:
                _tell(lifeline, os.waitstatus_to_exitcode(status))


def _tell(lifeline: socket.socket, number: int) -> None:
    with suppress(OSError):  # The service has given the process up.
        lifeline.sendall(pipe.NUMBER.pack(number))


if __name__ == "__main__":
    main()
