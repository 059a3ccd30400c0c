"""API keys. Only a digest is stored; a key is 256 random bits, so a fast hash is enough."""

import hashlib
import re
import secrets
from dataclasses import dataclass

from sqlalchemy import insert, select, update

from app.schemas.callers import Caller
from app.store.audit import record
from app.store.database import NOW, Database, Lock, StoreError
from app.store.tables import api_keys, tenants

FRESH_SECONDS = 1.0  # How long a service may rely on its copy of the keys.
_ALL = select(api_keys).order_by(api_keys.c.created_at)


@dataclass(frozen=True)
class Key:
    id: str
    digest: str
    tenant: str
    name: str
    score_only: bool
    created_at: float
    revoked_at: float | None


def digest_of(secret: bytes) -> str:
    return hashlib.sha256(secret).hexdigest()


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, tenant: str, name: str, *, score_only: bool) -> tuple[str, str]:
        """Returns the key's id, and the key itself, which cannot be had again."""
        if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,63}", tenant):
            raise StoreError("A tenant's name has up to 64 lower-case letters, digits, dots, hyphens or underscores.")
        key_id = secrets.token_hex(6)
        secret = f"lssfit_{key_id}_{secrets.token_hex(32)}"
        values = {"id": key_id, "digest": digest_of(secret.encode()), "tenant": tenant, "name": name}
        with self._database.writing(Lock.SCHEMA) as connection:
            if not connection.scalar(select(tenants.c.name).filter_by(name=tenant)):
                connection.execute(insert(tenants).values(name=tenant, stored_bytes=0))
            connection.execute(insert(api_keys).values(**values, score_only=score_only, created_at=NOW))
            record(connection, Caller(tenant, "operator"), "created", "key", key_id)
        return key_id, secret

    def revoke(self, key_id: str) -> None:
        """The row stays: it names the key in the audit trail, and keeps the service closed after its last key."""
        with self._database.writing() as connection:
            key = connection.execute(select(api_keys).filter_by(id=key_id)).first()
            if key is None:
                raise StoreError("There is no key with this id. `lssfit keys list` shows the ids.")
            if key.revoked_at is None:
                connection.execute(update(api_keys).filter_by(id=key_id).values(revoked_at=NOW))
                record(connection, Caller(key.tenant, "operator"), "revoked", "key", key_id)

    def all(self) -> list[Key]:
        with self._database.reading() as connection:
            return [Key(**row) for row in connection.execute(_ALL).mappings()]
