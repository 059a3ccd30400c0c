"""Assembles the routes into the ASGI application."""

from typing import Protocol

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp, Lifespan

from app.api import datasets, health, jobs, models
from app.api.conventions import MOST_JSON_BYTES, problems
from app.api.errors import handle_errors
from app.api.guard import Guard
from app.api.waiting import Waiters
from app.store import Store
from lssfit.version import VERSION

_DESCRIPTION = """
Distributional regression: upload a table, fit a model whose location, scale and shape depend on covariates, and
score new rows against it.

A value that does not exist is `null`. Errors are RFC 9457 problem documents, whose `detail` names the cause.
The first data row is row 1.
"""


class Dispatcher(Protocol):
    def publish(self, job_id: str) -> None:
        """Tells a worker about a job that has been committed. The message may be lost or repeated."""

    def ready(self) -> bool: ...


def create_application(store: Store, waiters: Waiters, dispatcher: Dispatcher, lifespan: Lifespan[FastAPI]) -> ASGIApp:
    app = FastAPIOffline(
        title="lssfit",
        version=VERSION,
        description=_DESCRIPTION,
        license_info={"name": "MIT", "identifier": "MIT"},
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
        max_body_size=MOST_JSON_BYTES,
        # Spans and their exceptions could carry cells to whatever collector the environment names.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        responses=problems({403: "The Host or Origin is foreign.", 422: "The request is not valid."}),
    )
    handle_errors(app)
    health.add_routes(app.router, store, dispatcher.ready)
    models.add_routes(app.router, store)
    datasets.add_routes(app.router, store)
    jobs.add_routes(app.router, store, waiters, dispatcher.publish)
    return Guard(app)
