"""A backup is a SQLite file with everything in it, whichever kind of database it came from or goes to."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, delete, exc, insert, select

from app.schemas.callers import DEFAULT_TENANT, Caller
from app.store.audit import record
from app.store.database import Database, Lock, StoreError
from app.store.sqlite import Sqlite
from app.store.tables import dataset_columns, heartbeats, metadata, model_documents, score_parts, tenants

_COPIED = [table for table in metadata.sorted_tables if table is not heartbeats]


def back_up(database: Database, file: Path) -> None:
    """The service may go on meanwhile. The file appears only when it is whole."""
    if file.exists():
        raise StoreError(f"{file} exists already. Choose another name.")
    with database.writing() as connection:
        _record_for_all(connection, restored=False)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        unfinished = Path(scratch) / "backup"
        with closing(Sqlite(unfinished)) as backup:
            backup.upgrade()
            with database.snapshot() as source, backup.writing() as target:
                _copy(source, target)
            backup.scrub()  # Moves everything from the log into the one file.
        unfinished.rename(file)


def restore(database: Database, file: Path) -> None:
    """All or nothing, into a database that has not been used. An older backup is upgraded on the way."""
    with tempfile.TemporaryDirectory() as scratch, closing(_opened(file, Path(scratch))) as backup:
        backup.upgrade()
        with backup.snapshot() as source, database.writing(Lock.SCHEMA) as target:
            used = (target.execute(select(1).select_from(t).limit(1)).first() for t in _COPIED if t is not tenants)
            if any(used):
                raise StoreError(f"{database.name} is in use, and nothing was changed. Restore into a new one.")
            _copy(source, target)
            database.resume_serials(target)
            _record_for_all(target, restored=True)


def _opened(file: Path, scratch: Path) -> Database:
    if file.with_name(f"{file.name}-wal").exists():  # The latest commits would be left behind.
        raise StoreError(f"{file} is a service's own database, not a backup. Make one of it with `lssfit backup`.")
    backup = Sqlite(shutil.copyfile(file, scratch / "backup"))
    try:
        with backup.reading() as connection:
            whole = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok" and backup.revision()
    except exc.DatabaseError:
        whole = False
    if not whole:
        backup.close()
        raise StoreError(f"{file} is damaged, or was not made by `lssfit backup`.")
    backup.name = str(file)
    return backup


def _copy(source: Connection, target: Connection) -> None:
    target.execute(delete(tenants).filter_by(name=DEFAULT_TENANT))
    for table in _COPIED:
        batch = 1 if table in (dataset_columns, model_documents, score_parts) else 200
        for rows in source.execute(select(table).execution_options(yield_per=batch)).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])


def _record_for_all(connection: Connection, *, restored: bool) -> None:
    for tenant in connection.scalars(select(tenants.c.name)).all():
        record(connection, Caller(tenant, "operator"), "restored" if restored else "created", "backup", None)
