"""The supervisor's handle on one compute process. It imports little, so that the fork server can start first."""

import atexit
import fcntl
import os
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any

import psutil

from lssfit.progress import Report, unreported
from workers import pipe

_EXIT_SECONDS = 5
_SEARCH_SECONDS = 0.5
_ENVIRONMENT = {
    # BLAS reads these when it loads. Otherwise every process takes every core.
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # glibc would hand each pass's temporaries back to the kernel, and fault them in again on the next.
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 27),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),
}


class ProcessDiedError(Exception):
    pass


class _ForkServer:
    """It starts with the first compute process, and again if it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def fork(self, draws: bool, descriptors: list[int]) -> None:
        """Does not wait: the request stays in the socket while the server imports."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._stop()
                self._start()
            with suppress(ConnectionError):  # It has just died, and so the new process is found dead.
                socket.send_fds(self._requests, [bytes([draws])], descriptors)

    def _start(self) -> None:
        # -P: a folder named `app` or `workers` in the user's directory must not be imported in place of ours.
        command = [sys.executable, "-P", "-m", "workers.forkserver"]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("LSSFIT_", "PG"))}
        self._requests, theirs = socket.socketpair()
        with theirs:  # A stray print must not reach a log.
            self._process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, env=inherited | _ENVIRONMENT
            )

    def _stop(self) -> None:
        if self._process:
            self._requests.close()
            with self._process:
                self._process.kill()


_FORK_SERVER = _ForkServer()


class ComputeProcess:
    def __init__(self, *, draws: bool = False) -> None:
        (their_orders, self._orders), (self._replies, their_replies) = _pipe(), _pipe()
        # On this the fork server sends the process's id, and later its exit code.
        self._lifeline, their_lifeline = socket.socketpair()
        with their_orders, their_replies, their_lifeline:
            _FORK_SERVER.fork(draws, [their_orders.fileno(), their_replies.fileno(), their_lifeline.fileno()])
        self._child: psutil.Process | None = None
        self._helpers: list[psutil.Process] = []
        self._searched = 0.0
        self._warm = self._killed = False
        self.exit_code: int | None = None

    @property
    def alive(self) -> bool:
        """An orphan of a dead fork server counts as dead, and so is replaced when it has no job."""
        if self._killed:
            return False
        poll = select.poll()
        try:
            poll.register(self._lifeline, select.POLLHUP)
        except ValueError:  # Another thread has closed it.
            return False
        return not poll.poll(0)

    @property
    def ready(self) -> bool:
        return self._warm and self.alive

    def wait_until_warm(self) -> None:
        if self._child is None and (pid := self._hear()):
            with suppress(psutil.NoSuchProcess):
                self._child = psutil.Process(pid)
        if self._child is None or not self.alive:
            self.kill()
            raise ProcessDiedError
        self._exchange(None, unreported)
        self._warm = True

    def run(self, task: object, report: Report) -> Any:
        return self._exchange(task, report)

    def _exchange(self, task: object, report: Report) -> Any:
        try:
            if task is not None:
                pipe.send(self._orders, task)
            while isinstance(message := pipe.receive(self._replies), float):
                report(message)
            return message
        except EOFError, OSError, ValueError:  # The last is from a pipe that `close` has closed.
            self.kill()
            raise ProcessDiedError from None

    def _hear(self) -> int | None:
        with suppress(OSError):
            if said := self._lifeline.recv(pipe.NUMBER.size):
                return pipe.NUMBER.unpack(said)[0]
        return None

    def megabytes(self, exact_above: float = 0) -> float:
        """With what any helpers that it has forked do not share with it. Up to `exact_above`, an upper bound.

        Finding helpers takes a walk over all processes, and finding what they share, one over all their pages.
        """
        if self._child is None:
            return 0
        own = helpers = 0
        with suppress(psutil.Error):
            own = self._child.memory_info().rss
            if time.monotonic() - self._searched > _SEARCH_SECONDS:
                self._helpers, self._searched = self._child.children(), time.monotonic()
            self._helpers = [helper for helper in self._helpers if helper.is_running()]
            if own + sum(helper.memory_info().rss for helper in self._helpers) <= exact_above * 2**20:
                return exact_above
            helpers = sum(helper.memory_full_info().uss for helper in self._helpers)
        return (own + helpers) / 2**20

    def kill(self) -> None:
        """Safe from any thread. A `run` or `wait_until_warm` in progress then raises."""
        self._killed = True
        with suppress(psutil.NoSuchProcess, OSError):
            if self._child:
                self._child.kill()  # psutil makes sure that the id has not passed to another process.
            else:
                self._lifeline.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._orders, self._replies, self._lifeline:
            self._lifeline.settimeout(_EXIT_SECONDS)
            if self._child and (code := self._hear()) is not None:
                self.exit_code = code


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    if sys.platform == "linux":
        with suppress(PermissionError):  # The user's pipes hold too much already.
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1 << 20)
    return open(reading, "rb"), open(writing, "wb")
