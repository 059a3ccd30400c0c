"""Two ways to start the `lssfit` command. Each takes the paths of the files that its two streams are appended to."""

import multiprocessing
import os
import subprocess
import sys
import threading

from app.cli import main
from tests.rig.waiting import eventually

_FORK_SERVER = multiprocessing.get_context("forkserver")
_FORK_SERVER.set_forkserver_preload([__name__, "app.server", "workers.broker", "psycopg", "pytest"])
_reaping = threading.Lock()  # A start polls the other processes, and an exit code can be read only once.


def executed(command, environment, folder, output, errors):
    with output.open("ab") as stdout, errors.open("ab") as stderr:
        return subprocess.Popen(command, stdout=stdout, stderr=stderr, cwd=folder, env=environment)


class Forked:
    """The command's `main` in a process of its own that has done its imports, which are most of a start's cost."""

    def __init__(self, *arguments):
        self._process = _FORK_SERVER.Process(target=_run, args=arguments)
        with _reaping:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _reaping:
            return self._process.exitcode

    def wait(self):
        eventually(lambda: self.poll() is not None)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)


def _run(command, environment, folder, *files):
    for stream, path in zip((sys.stdout, sys.stderr), files, strict=True):
        with path.open("ab") as file:
            os.dup2(file.fileno(), stream.fileno())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = list(map(str, command))
    main()
