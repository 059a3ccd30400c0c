"""The `lssfit` command."""

import argparse
import logging
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from filelock import FileLock, Timeout

from app.settings import Settings
from workers.process import ComputeProcess

_HOST = "127.0.0.1"


def main() -> None:
    options = vars(_parser().parse_args())
    del options["command"]
    serve(Settings(**options))


def serve(settings: Settings) -> None:
    lock = FileLock(settings.data_dir / "lock", timeout=2)
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        sys.exit(f"lssfit: another service is using {settings.data_dir}. Stop it, or choose another --data-dir.")
    except OSError as error:
        sys.exit(f"lssfit: cannot use {settings.data_dir} as the data folder: {error.strerror}.")
    try:
        listener = socket.create_server((_HOST, settings.port), backlog=2048)
    except (OSError, OverflowError) as error:
        sys.exit(f"lssfit: cannot listen on port {settings.port}: {error}. Choose another with --port.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")

    # The children start first, so that their imports run while this process does its own.
    processes = [ComputeProcess() for _ in range(settings.workers)]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import uvicorn  # noqa: PLC0415

    from app.service import embedded_service  # noqa: PLC0415

    application = embedded_service(settings, processes)
    url = f"http://{_HOST}:{listener.getsockname()[1]}"
    print(
        f"lssfit is serving {url}, with its data in {settings.data_dir}. The API is described at {url}/docs", flush=True
    )
    config = uvicorn.Config(
        application, log_config=None, access_log=False, proxy_headers=False, ws="none", timeout_graceful_shutdown=3
    )
    with lock, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("lssfit", description="Distributional regression as a web service.")
    parser.add_argument("--version", action="version", version=metadata.version("lssfit"))
    commands = parser.add_subparsers(dest="command", required=True)
    serving = commands.add_parser(
        "serve", help=f"start the service on {_HOST}", formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    serving.add_argument("--port", type=int, help="the port to listen on; 0 takes a free one")
    serving.add_argument("--data-dir", type=Path, help="the folder for the database")
    serving.add_argument("--workers", type=_positive(int), help="how many jobs run at once")
    serving.add_argument("--job-seconds", type=_positive(float), help="the time after which a job fails")
    serving.add_argument("--job-megabytes", type=_positive(int), help="the memory above which a job fails")
    serving.set_defaults(**vars(Settings()))
    return parser


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not (value := kind(text)) > 0:
            raise ValueError(text)
        return value

    return positive_number
