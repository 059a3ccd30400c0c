"""A PostgreSQL and a Redis of our own, from the programs on the PATH."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

from tests.rig.waiting import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="lssfit-server-")), free_port()
        self.identity = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "nobody")
            self.identity["user"] = "nobody"

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.identity)
        eventually(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self.process.send_signal(self.abrupt_end)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    abrupt_end = signal.SIGQUIT  # No checkpoint, so the next start recovers as from a crash.

    def __init__(self, password="p@ss word"):
        super().__init__()
        self.password, self._numbers = password, itertools.count()
        (self.folder / "password").write_text(password)
        initdb = "initdb data --username lssfit --pwfile password --auth scram-sha-256 --encoding UTF8 --no-locale"
        subprocess.run([*initdb.split(), "--no-sync"], check=True, stdout=subprocess.DEVNULL, **self.identity)
        self.command = ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def url(self, database):
        password = "".join(f"%{byte:02X}" for byte in self.password.encode())
        return f"postgresql://lssfit:{password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True

    def new_database(self, name=None, options=""):
        name = name or f"lssfit{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)


class Redis(Server):
    abrupt_end = signal.SIGKILL  # It saves nothing, so the next start is empty.

    def __init__(self, password="broker-secret", command=None):
        super().__init__()
        self.password, self._numbers = password, itertools.count()
        command = command or ["redis-server", "--requirepass", password, "--save", "", "--databases", "256"]
        self.command = [*command, "--bind", "127.0.0.1", "--port", str(self.port)]

    def url(self, database):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url(0)) as client:
            return client.ping()

    def new_database(self):
        return self.url(next(self._numbers))
