"""The supervisor's handle on one compute process. It imports little, so that children can start first."""

import os
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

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
    def __init__(self) -> None:
        # -P: a folder named `app` or `workers` in the user's directory must not be imported in place of ours.
        command = [sys.executable, "-P", "-m", "workers.child"]
        self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | _ENVIRONMENT, pipesize=1 << 20
        )
        self._warm = False

    @property
    def ready(self) -> bool:
        return self._warm and self._child.poll() is None

    def wait_until_warm(self) -> None:
        self._exchange(None)
        self._warm = True

    def run(self, task: object) -> Any:
        return self._exchange(task)

    def _exchange(self, task: object) -> Any:
        assert self._child.stdin and self._child.stdout
        try:
            if task is not None:
                pipe.send(self._child.stdin, task)
            return pipe.receive(self._child.stdout)
        except (EOFError, OSError):
            self.kill()
            raise ProcessDiedError from None

    def megabytes(self) -> float:
        with suppress(psutil.Error):
            return psutil.Process(self._child.pid).memory_info().rss / 2**20
        return 0

    def kill(self) -> None:
        """Safe from any thread. A `run` in progress then raises."""
        self._warm = False
        self._child.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._child:
            pass
