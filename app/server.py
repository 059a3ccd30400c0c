"""The HTTP server's life: it listens, and on a signal lets running jobs finish before it exits."""

import gc
import ipaddress
import logging
import math
import socket
import sys
import time
from types import FrameType

import uvicorn

from app.logs import log, start_logging
from app.service import Service
from app.settings import Settings
from app.store import Store, open_database
from workers.process import ComputeProcess

_LAST_REQUEST_SECONDS = 10


def run(settings: Settings, processes: list[ComputeProcess], *, api: bool) -> None:
    store = Store(open_database(settings, create=True), settings)
    listener = _listen(settings, has_keys=bool(store.keys.all()))
    service = Service(store, settings, processes, api=api)
    start_logging(settings.log_level)
    service.start()
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    banner = f"is serving {url}, described at {url}/docs," if api else f"is running jobs, and reports at {url}/readyz,"
    gc.freeze()  # Full collections would otherwise walk every imported module, in the middle of a request.
    try:
        _Server(service, settings, f"lssfit {banner} with its data in {store.database.name}").run([listener])
    finally:
        service.stop()


def _listen(settings: Settings, *, has_keys: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)[0]
        if not (has_keys or ipaddress.ip_address(address[0]).is_loopback):
            sys.exit(
                f"lssfit: there is no API key, so it may listen on loopback only, and not on {settings.host}."
                " Make one with `lssfit keys create TENANT`."
            )
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        sys.exit(f"lssfit: cannot listen on {settings.host}, port {settings.port}: {error}. See --host and --port.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    """Answers requests while it drains, so that those who wait for a running job get its result."""

    def __init__(self, service: Service, settings: Settings, banner: str) -> None:
        config = uvicorn.Config(
            service.application,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # Longer than proxies keep theirs, or one could send on a closing connection.
            timeout_graceful_shutdown=_LAST_REQUEST_SECONDS,
        )
        super().__init__(config)
        self._service, self._drain_seconds, self._banner = service, settings.drain_seconds, banner
        self._exit_by, self._announced = math.inf, False

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        print(self._banner, flush=True)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second signal ends the wait."""
        self._exit_by = time.monotonic() + (self._drain_seconds if self._exit_by == math.inf else 0)

    async def on_tick(self, counter: int) -> bool:
        await super().on_tick(counter)
        if self._exit_by == math.inf:
            return False
        if not self._announced:
            self._announced = True
            log(logging.INFO, "draining", seconds=self._drain_seconds)
        done = self._service.drain() or time.monotonic() >= self._exit_by
        if done:
            self._service.release_waiters()
        return done
