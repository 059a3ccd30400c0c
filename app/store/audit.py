"""The audit trail. Rows are only ever added."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, insert, select

from app.schemas.callers import Action, AuditEvent, Caller, Kind
from app.schemas.pages import Page
from app.store.database import NOW, Database
from app.store.tables import audit_events

# A repeated use is recorded once in this time. A write for every poll or score would cost more than the work itself.
REPEAT_SECONDS = 60
_INSERT = insert(audit_events).values(time=NOW).inline()


def record(connection: Connection, caller: Caller, action: Action, kind: Kind, object_id: str | None) -> None:
    connection.execute(_INSERT, {**vars(caller), "action": action, "kind": kind, "object_id": object_id})


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recorded: set[tuple[str, Action, Kind, str | None]] = set()
        self._forget_at = 0.0

    def is_recorded(self, caller: Caller, action: Action, kind: Kind, object_id: str | None) -> bool:
        if time.monotonic() > self._forget_at:
            self._recorded, self._forget_at = set(), time.monotonic() + REPEAT_SECONDS
        return (caller.actor, action, kind, object_id) in self._recorded

    def record_use(self, caller: Caller, action: Action, kind: Kind, object_id: str | None) -> None:
        with self._database.writing() as connection:
            record(connection, caller, action, kind, object_id)
        self._recorded.add((caller.actor, action, kind, object_id))

    def page(self, caller: Caller, object_id: str | None, limit: int, cursor: int | None) -> Page[AuditEvent]:
        return self._database.page(_events(caller.tenant, object_id), limit, cursor, _as_event)

    def everything(self, tenant: str | None, object_id: str | None) -> Iterator[AuditEvent]:
        """For the operator, oldest first."""
        with self._database.snapshot() as connection:
            query = _events(tenant, object_id).order_by(audit_events.c.serial)
            yield from map(_as_event, connection.execute(query.execution_options(yield_per=1000)))


def _events(tenant: str | None, object_id: str | None) -> Select[Any]:
    given = {"tenant": tenant, "object_id": object_id}
    return select(audit_events).filter_by(**{name: value for name, value in given.items() if value is not None})


def _as_event(row: Row[Any]) -> AuditEvent:
    values = {name: getattr(row, name) for name in AuditEvent.model_fields}
    return AuditEvent.model_validate(values | {"time": datetime.fromtimestamp(row.time, UTC)})
