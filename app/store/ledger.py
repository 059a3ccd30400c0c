"""Keeps each tenant's stored bytes equal to the sum of its objects' sizes.

A charge locks the tenant's row until the commit. To rule out deadlocks, a transaction makes it after it has locked
its job and its dataset.
"""

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, update

from app.store.tables import tenants

_CHARGE = (
    update(tenants)
    .where(tenants.c.name == bindparam("tenant"))
    .values(stored_bytes=tenants.c.stored_bytes + bindparam("size"))
    .returning(tenants.c.stored_bytes)
)


def charge(connection: Connection, tenant: str, size: int) -> int:
    """Returns the new total."""
    return connection.execute(_CHARGE, {"tenant": tenant, "size": size}).scalar_one()


def erase(connection: Connection, table: Table, tenant: str, object_id: str, *conditions: ColumnElement[bool]) -> bool:
    """Returns whether there was such an object."""
    deletion = delete(table).where(table.c.id == object_id, table.c.tenant == tenant, *conditions)
    size = connection.scalar(deletion.returning(table.c.size))
    if size is not None:
        charge(connection, tenant, -size)
    return size is not None
