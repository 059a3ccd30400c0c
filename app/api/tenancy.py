"""What a tenant has stored, and who has done what."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.api.access import CurrentCaller
from app.api.conventions import Cursor, Limit
from app.schemas.callers import AuditEvent, Usage
from app.schemas.pages import Page
from app.store import Store

_About = Annotated[str | None, Query(description="Only the events of this dataset, job, model or key.")]


def add_routes(router: APIRouter, store: Store) -> None:
    @router.get("/v1/usage", tags=["tenant"])
    def get_usage(caller: CurrentCaller) -> Usage:
        """The tenant's storage and queue, beside their limits."""
        return store.admissions.usage(caller)

    @router.get("/v1/audit-events", tags=["tenant"])
    def list_audit_events(
        caller: CurrentCaller, object_id: _About = None, limit: Limit = 50, cursor: Cursor = None
    ) -> Page[AuditEvent]:
        """Who created, read and deleted the tenant's objects."""
        return store.audit.page(caller, object_id, limit, cursor)
