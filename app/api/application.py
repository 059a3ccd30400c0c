"""Assembles the routes and the layers round them into the ASGI application."""

import threading
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from app.api import (
    analyses,
    datasets,
    diagnostics,
    families,
    jobs,
    models,
    operations,
    page,
    plots,
    predictions,
    reference_values,
    scores,
    stagings,
    tenancy,
)
from app.api.access import ASSETS, PUBLIC_PATHS, Access
from app.api.apart import Apart
from app.api.auditing import Auditing
from app.api.bodies import Bodies
from app.api.conventions import problems
from app.api.dispatcher import Dispatcher
from app.api.errors import handle_errors
from app.api.keyring import Keyring
from app.api.observation import Observation
from app.api.scorers import Scorers
from app.api.turns import Turns
from app.api.viewing import Viewers, Viewing
from app.api.waiting import Waiters
from app.settings import Settings
from app.store import Store
from lssfit.version import VERSION

_DESCRIPTION = """
Distributional regression: upload a table, fit a model whose location, scale and shape depend on covariates, and
score new rows against it.

A value that does not exist is `null`. Errors are RFC 9457 problem documents, whose `detail` names the cause.
The first data row is row 1. Once an API key has been made, requests need one.
"""
_PROBLEMS = {
    401: "The API key is missing, unknown or revoked.",
    403: "The key may only score; or no key exists, and the Host or Origin is foreign.",
    422: "The request is not valid.",
    503: "Something that the service needs is down. Try again soon.",
}


def create_application(
    store: Store,
    settings: Settings,
    dispatcher: Dispatcher,
    draining: threading.Event,
    waiters: Waiters | None,
    viewers: Viewers,
) -> ASGIApp:
    """Without `waiters` it is a worker's, and has only the routes for operations."""
    app = FastAPIOffline(
        title="lssfit",
        version=VERSION,
        description=_DESCRIPTION,
        license_info={"name": "MIT", "identifier": "MIT"},
        redoc_url=None,
        static_url=ASSETS,
        swagger_ui_parameters={"validatorUrl": None},
        redirect_slashes=False,  # Behind a proxy that ends TLS, the redirect would send the key over plain HTTP.
        max_body_size=settings.max_body_megabytes << 20,
        # Spans and their exceptions could carry cells to whatever collector the environment names.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        responses=problems(_PROBLEMS),
    )
    app.state.settings, app.state.turns = settings, Turns()
    handle_errors(app, settings)
    operations.add_routes(app.router, store, dispatcher, draining)
    if waiters:
        scorers, readers = Scorers(store), Apart(viewers.readers)
        predictions.add_routes(app.router, settings, scorers, readers)
        reference_values.add_routes(app.router, settings, scorers)
        analyses.add_routes(app.router, store, settings, waiters, dispatcher, readers)
        jobs.add_routes(app.router, store, waiters)
        datasets.add_routes(app.router, store, settings, readers)
        models.add_routes(app.router, store, settings, scorers)
        viewing = Viewing(store, settings, scorers, viewers)
        diagnostics.add_routes(app.router, viewing)
        plots.add_routes(app.router, viewing, store.jobs)
        stagings.add_routes(app.router, viewing)
        scores.add_routes(app.router, store, viewing)
        families.add_routes(app.router, settings)
        tenancy.add_routes(app.router, store)
        page.add_routes(app.router)
    _describe_keys(app)
    routes = [route for route in app.routes if isinstance(route, APIRoute)]
    return Observation(Access(Auditing(Bodies(app, settings), store.audit), Keyring(store.keys), routes, settings.host))


def _describe_keys(app: FastAPI) -> None:
    """`Access` checks keys outside the routes, so FastAPI does not know of them."""
    plain = app.openapi

    def with_keys() -> dict[str, Any]:
        document = plain()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}]
        for path in document["paths"].keys() & PUBLIC_PATHS:
            document["paths"][path]["get"]["security"] = []
        return document

    app.openapi = with_keys  # type: ignore[method-assign]
