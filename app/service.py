"""Wires the store, the workers and the API together."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.types import ASGIApp

from app.api.application import create_application
from app.api.waiting import Waiters
from app.settings import Settings
from app.store import Store
from app.store.database import Database
from workers.local import LocalWorkers
from workers.process import ComputeProcess
from workers.supervisor import Supervisor


def embedded_service(settings: Settings, processes: list[ComputeProcess]) -> ASGIApp:
    """SQLite and local workers. The caller must hold the data folder's lock."""
    file = settings.data_dir / "lssfit.sqlite3"
    file.touch(0o600)  # SQLite gives its other files the same mode.
    store = Store(Database(file))
    store.database.upgrade()
    waiters = Waiters(store.jobs)
    workers = LocalWorkers(store, Supervisor(store, settings, waiters.notify), processes)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        workers.start()
        gc.freeze()  # Full collections would otherwise walk every imported module, in the middle of a request.
        yield
        workers.stop()
        store.database.close()

    return create_application(store, waiters, workers, lifespan)
