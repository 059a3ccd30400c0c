"""What every creation passes: it happens once for its idempotency key, within the tenant's limits, and on record."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from app.schemas.callers import Caller, Kind, Usage
from app.schemas.problems import RefusalError
from app.settings import Settings
from app.store.audit import record
from app.store.database import NOW, Database
from app.store.ledger import charge
from app.store.tables import idempotency_keys, jobs, tenants

IDEMPOTENCY_HOURS = 24

_EARLIER = select(idempotency_keys).filter_by(tenant=bindparam("tenant"), key=bindparam("key"))
_REMEMBER = insert(idempotency_keys).values(created_at=NOW)
_QUEUED = select(func.count()).select_from(jobs).filter_by(status="queued", tenant=bindparam("tenant"))
_STORED = select(tenants.c.stored_bytes).filter_by(name=bindparam("tenant"))


@dataclass(frozen=True)
class Once:
    """Digests of an idempotency key, and of the request that came with it."""

    key: str
    fingerprint: str


class AlreadyCreatedError(Exception):
    def __init__(self, object_id: str) -> None:
        self.object_id = object_id


class Admissions:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings

    def refuse_repeat(self, caller: Caller, once: Once) -> None:
        """An early look, before the work of reading the request. `admit` has the last word."""
        with self._database.reading() as connection:
            _refuse_repeat(connection, caller, once)

    def refuse_if_full(self, caller: Caller, size: int) -> None:
        """An early look, before the work of writing something large."""
        self._check_storage(self.usage(caller).stored_bytes + size)

    def admit(
        self, connection: Connection, caller: Caller, once: Once | None, kind: Kind, object_id: str, size: int
    ) -> None:
        """Comes last in the transaction that inserts the object, and raises to undo it."""
        stored = charge(connection, caller.tenant, size)  # From here, one of the tenant's requests at a time.
        if once:
            _refuse_repeat(connection, caller, once)
            connection.execute(_REMEMBER, {**vars(once), "tenant": caller.tenant, "object_id": object_id})
        self._check_storage(stored)
        most = self._settings.max_queued_jobs
        if kind == "job" and connection.execute(_QUEUED, {"tenant": caller.tenant}).scalar_one() > most:
            detail = f"The tenant has {most:,} queued jobs, the limit. Wait for some to start, or cancel some."
            raise RefusalError(429, "too_many_jobs", detail)
        record(connection, caller, "created", kind, object_id)

    def usage(self, caller: Caller) -> Usage:
        with self._database.reading() as connection:
            stored, queued = (connection.execute(q, {"tenant": caller.tenant}).scalar_one() for q in (_STORED, _QUEUED))
        return Usage(
            tenant=caller.tenant,
            stored_bytes=stored,
            max_stored_bytes=self._settings.max_tenant_megabytes << 20,
            queued_jobs=queued,
            max_queued_jobs=self._settings.max_queued_jobs,
        )

    def stored_by_all(self) -> int:
        with self._database.reading() as connection:
            return int(connection.execute(select(func.sum(tenants.c.stored_bytes))).scalar_one())

    def forget_old_keys(self) -> None:
        with self._database.writing() as connection:
            old = idempotency_keys.c.created_at < NOW - IDEMPOTENCY_HOURS * 3600
            connection.execute(delete(idempotency_keys).where(old))

    def _check_storage(self, stored: int) -> None:
        most = self._settings.max_tenant_megabytes
        if stored > most << 20:
            detail = f"The tenant would store more than {most:,} MB, the limit. Delete datasets, jobs or models."
            raise RefusalError(413, "storage_limit", detail)


def _refuse_repeat(connection: Connection, caller: Caller, once: Once) -> None:
    earlier = connection.execute(_EARLIER, {"tenant": caller.tenant, "key": once.key}).first()
    if earlier is None:
        return
    if earlier.fingerprint != once.fingerprint:
        detail = "This Idempotency-Key came with a different request before. Use a new key for each new request."
        raise RefusalError(422, "idempotency_key_reused", detail)
    raise AlreadyCreatedError(earlier.object_id)
