"""`lssfit serve` and `lssfit worker`."""

import re
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext

from filelock import FileLock, Timeout

from app.importing import lasting_imports
from app.settings import Settings
from workers.process import ComputeProcess

_BROKER_URL = re.compile(r"rediss?://([^@/?#]*@)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/\d*)?(\?[^#]*)?")


def serve(settings: Settings, _: Namespace) -> None:
    _run(settings, api=True)


def worker(settings: Settings, _: Namespace) -> None:
    if not settings.broker_url:
        sys.exit("lssfit: a worker needs LSSFIT_DATABASE_URL and LSSFIT_BROKER_URL. Without them, `serve` runs jobs.")
    _run(settings, api=False)


def _run(settings: Settings, *, api: bool) -> None:
    if settings.broker_url and not settings.database_url:
        sys.exit("lssfit: a broker needs a PostgreSQL database that the workers share. Set LSSFIT_DATABASE_URL too.")
    if settings.broker_url and not _BROKER_URL.fullmatch(settings.broker_url):
        sys.exit(
            "lssfit: the broker URL must be like redis://:password@host:6379/0, or rediss:// for TLS, with any @, / or"
            " # in the password percent-encoded."
        )
    with nullcontext() if settings.database_url else _folder_lock(settings):
        # The fork server starts first, so that its imports run while this process does its own.
        processes = [] if api and settings.broker_url else [ComputeProcess() for _ in range(settings.workers + 1)]
        with lasting_imports():
            from app import server  # noqa: PLC0415
            from app.cli.failures import explained  # noqa: PLC0415

        with explained():
            server.run(settings, processes, api=api)


def _folder_lock(settings: Settings) -> AbstractContextManager[object]:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(settings.data_dir / "lock", timeout=2).acquire()
    except Timeout:
        sys.exit(f"lssfit: another service is using {settings.data_dir}. Stop it, or choose another --data-dir.")
    except OSError as error:
        sys.exit(f"lssfit: cannot use {settings.data_dir} as the data folder: {error.strerror}.")
