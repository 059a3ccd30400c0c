"""/healthz, /readyz and /metrics, which a worker serves too."""

import asyncio
import itertools
import threading
from typing import Literal

import anyio.to_thread
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from app import metrics
from app.api.conventions import FOR_ANY_KEY
from app.api.dispatcher import Dispatcher
from app.schemas.jobs import ACTIVE, LANES
from app.schemas.problems import RefusalError
from app.store import Store
from app.store.database import UNAVAILABLE
from lssfit.errors import Plain

_PATIENCE_SECONDS = 4
_NO_DATABASE = "The database does not answer, or cannot write."


class Health(Plain):
    status: Literal["ok"] = "ok"


def add_routes(router: APIRouter, store: Store, dispatcher: Dispatcher, draining: threading.Event) -> None:
    @router.get("/healthz", tags=["operations"])
    async def health() -> Health:
        """Answers while the process lives."""
        return Health()

    def find_obstacle() -> str | None:
        try:
            store.check()
            return dispatcher.obstacle()
        except UNAVAILABLE:
            return _NO_DATABASE

    @router.get("/readyz", tags=["operations"])
    async def readiness() -> Health:
        """200 if the database, the broker and a warm compute process are there. Otherwise 503, with the cause."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                obstacle = await anyio.to_thread.run_sync(find_obstacle, abandon_on_cancel=True)
        except TimeoutError:
            obstacle = _NO_DATABASE
        if draining.is_set():
            obstacle = "The process is stopping."
        if obstacle:
            raise RefusalError(503, "not_ready", obstacle)
        return Health()

    @router.get("/metrics", tags=["operations"], response_class=PlainTextResponse, openapi_extra={FOR_ANY_KEY: True})
    def prometheus_metrics() -> Response:
        """Metrics in Prometheus's text format."""
        backlog = {(status, lane): (count, age) for status, lane, count, age in store.queue.backlog()}
        for labels in itertools.product(ACTIVE, LANES):
            count, age = backlog.get(labels, (0, 0))
            metrics.JOBS.labels(*labels).set(count)
            metrics.OLDEST_SECONDS.labels(*labels).set(age)
        metrics.WARM_PROCESSES.set(dispatcher.warm_processes())
        metrics.STORED_BYTES.set(store.admissions.stored_by_all())
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
