"""The `lssfit` command's processes, embedded or scaled out."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import psutil

from app.settings import Place, Settings
from app.store import Store, open_database
from app.store.tables import metadata
from tests.rig.client import Client
from tests.rig.launching import executed
from tests.rig.servers import Postgres, Redis
from tests.rig.waiting import eventually

COMMAND = os.environ.get("LSSFIT_COMMAND") or str(Path(sys.executable).with_name("lssfit"))


def environment_for(settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LSSFIT_")}
    own = {f"LSSFIT_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | own | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}


class Node:
    """One `lssfit serve` or `lssfit worker`."""

    def __init__(self, command, environment, log, launch=executed):
        self.log, self._banner = log, log.with_suffix(".out")
        for file in (self.log, self._banner):
            file.write_bytes(b"")
        self.process = launch(command, environment, log.parent, self._banner, log)

    @cached_property
    def url(self):
        eventually(lambda: self._banner.read_text().endswith("\n") or self.process.poll() is not None)
        banner = self._banner.read_text()
        assert banner, self.log.read_text()
        return "http://127.0.0.1:" + re.search(r"http://[\d.]+:(\d+)", banner)[1]

    def fork_servers(self):
        """There is at most one."""
        return psutil.Process(self.process.pid).children()

    def children(self):
        """Its compute processes."""
        with suppress(psutil.NoSuchProcess):
            return [child for server in self.fork_servers() for child in server.children()]
        return []

    def events(self, name=None):
        lines = self.log.read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if name in (None, event["event"])]

    def running_jobs(self):
        events = [event["event"] for event in self.events()]
        return events.count("attempt_started") - events.count("attempt_ended")

    def suspend_children(self, key=None):
        """A job that one of them is given then runs, and cannot end."""
        with Client(self.url, key) as client:
            eventually(lambda: client.metric("lssfit_warm_processes") == len(self.children()) > 1)
        for child in (children := self.children()):
            child.suspend()
        return children

    def kill(self):
        """Its children are left to notice for themselves."""
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait()


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def resume(children):
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.resume()


class Deployment:
    """Its `api` serves and its `runner` has the compute processes. In the embedded mode they are the same node."""

    launch = staticmethod(executed)

    def __init__(self, folder, servers=None, **settings):
        folder.mkdir(exist_ok=True)
        self.folder, self.servers, self.nodes, self._clients = folder, servers, [], ExitStack()
        self.settings = {"data_dir": folder / "data", "port": 0, **settings}
        if servers:
            self.settings |= {"database_url": servers[0].new_database(), "broker_url": servers[1].new_database()}

    def start(self, role="serve", **settings):
        log = self.folder / f"{role}-{len(self.nodes)}.log"
        self.nodes.append(Node([COMMAND, role], environment_for(self.settings | settings), log, self.launch))
        return self.nodes[-1]

    def start_runner(self, **settings):
        self.runner = self.start("worker" if self.servers else "serve", **settings)
        if not self.servers:
            self.api = self.runner
        return self.runner

    def up(self, key=None, **settings):
        """Returns a client, once the service is ready."""
        self.start_runner(**settings)
        if self.servers:
            self.api = self.start(**settings)
        return self.client(key).when_ready()

    def client(self, key=None, node=None):
        return self._clients.enter_context(Client((node or self.api).url, key))

    def command(self, *arguments, **settings):
        environment = environment_for(self.settings | settings)
        with tempfile.TemporaryDirectory() as folder:
            command, files = [COMMAND, *arguments], [Path(folder, name) for name in ("output", "errors")]
            status = self.launch(command, environment, Path.cwd(), *files).wait()
            return subprocess.CompletedProcess(command, status, *(file.read_text() for file in files))

    @contextmanager
    def store(self):
        place = Place(self.settings["data_dir"], self.settings.get("database_url"))
        with closing(open_database(place, create=True)) as database:
            yield Store(database, Settings())

    def new_key(self, tenant, *, score_only=False):
        """Quicker than the command, for a deployment that has not started."""
        with self.store() as store:
            return store.keys.create(tenant, "", score_only=score_only)[1]

    def stored_bytes(self):
        """For SQLite all of its files. PostgreSQL keeps dead rows on disk, so for that, whatever a query can find."""
        if not self.servers:
            return b"".join(file.read_bytes() for file in self.settings["data_dir"].iterdir())
        with self.store() as store, store.database.reading() as connection:
            cells = [
                cell for table in metadata.sorted_tables for row in connection.execute(table.select()) for cell in row
            ]
        return b"".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)

    def events(self, name=None):
        return [event for node in self.nodes for event in node.events(name)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._clients.close()
        for node in self.nodes:
            if node.process.poll() is None:
                node.process.send_signal(signal.SIGSTOP)  # Or it would replace them.
                for child in (*node.children(), *node.fork_servers()):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()  # It may be suspended.
            node.kill()


@contextmanager
def running_servers(scale_out):
    """What a `Deployment` takes as its `servers`."""
    with ExitStack() as stack:
        yield (stack.enter_context(Postgres()), stack.enter_context(Redis())) if scale_out else None
