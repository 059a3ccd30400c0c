"""The supervisor's handle on one compute process. It imports little, so that children can start first."""

import os
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

from lssfit.progress import Report, unreported
from workers import pipe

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


class ComputeProcess:
    def __init__(self, *, draws: bool = False) -> None:
        # -P: a folder named `app` or `workers` in the user's directory must not be imported in place of ours.
        command = [sys.executable, "-P", "-m", "workers.child", *["draws"] * draws]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("LSSFIT_", "PG"))}
        self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=inherited | _ENVIRONMENT, pipesize=1 << 20
        )
        self._warm = False

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    @property
    def ready(self) -> bool:
        return self._warm and self.alive

    @property
    def exit_code(self) -> int | None:
        return self._child.returncode

    def wait_until_warm(self) -> None:
        self._exchange(None, unreported)
        self._warm = True

    def run(self, task: object, report: Report) -> Any:
        return self._exchange(task, report)

    def _exchange(self, task: object, report: Report) -> Any:
        assert self._child.stdin and self._child.stdout
        try:
            if task is not None:
                pipe.send(self._child.stdin, task)
            while isinstance(message := pipe.receive(self._child.stdout), float):
                report(message)
            return message
        except (EOFError, OSError, ValueError):  # The last is from a pipe that `close` has closed.
            self.kill()
            raise ProcessDiedError from None

    def megabytes(self) -> float:
        """With what any helpers that it has forked do not share with it."""
        total = 0
        with suppress(psutil.Error):
            process = psutil.Process(self._child.pid)
            total = process.memory_info().rss
            total += sum(helper.memory_full_info().uss for helper in process.children())
        return total / 2**20

    def kill(self) -> None:
        """Safe from any thread. A `run` in progress then raises."""
        self._warm = False
        self._child.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._child:
            pass
