"""/healthz and /readyz."""

from collections.abc import Callable
from typing import Literal

from fastapi import APIRouter
from sqlalchemy.exc import SQLAlchemyError

from app.api.conventions import problems
from app.schemas.problems import RefusalError
from app.store import Store
from lssfit.errors import Plain


class Health(Plain):
    status: Literal["ok"] = "ok"


def add_routes(router: APIRouter, store: Store, workers_ready: Callable[[], bool]) -> None:
    @router.get("/healthz", tags=["health"])
    async def health() -> Health:
        """Answers while the process lives."""
        return Health()

    @router.get("/readyz", tags=["health"], responses=problems({503: "Not yet, or not any more."}))
    def readiness() -> Health:
        """Answers once the database is up to date and a compute process is warm."""
        if not workers_ready():
            raise RefusalError(503, "not_ready", "No compute process is warm yet. Jobs are accepted, and will wait.")
        try:
            store.database.ping()
        except SQLAlchemyError:
            raise RefusalError(503, "not_ready", "The database does not answer.") from None
        return Health()
