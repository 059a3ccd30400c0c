"""SQLite: one file, which one service uses."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, event
from sqlalchemy.ext.compiler import compiles

from app.store.database import Database, Lock, Now

_PATIENT = "busy_timeout = 60000"
_PRAGMAS = (
    _PATIENT,
    "page_size = 16384",  # Columns are large blobs.
    "journal_mode = WAL",
    "synchronous = FULL",  # An accepted job survives a power cut.
    "foreign_keys = ON",
    "secure_delete = ON",  # Deleted rows are overwritten.
)


class Sqlite(Database):
    shared = False

    def __init__(self, file: Path) -> None:
        if not file.exists():
            file.touch(0o600)  # SQLite gives its other files the same mode.
        super().__init__(URL.create("sqlite", database=str(file)), pool_size=10, max_overflow=-1, pool_use_lifo=True)
        event.listen(self._engine, "connect", _configure)
        self.name = str(file)
        self._writer = threading.Lock()  # SQLite's own way to wait is to sleep and try again, which starves some.
        self._listeners: list[Callable[[str], None]] = []
        self._unscrubbed = True  # The last process may have died before its scrub.

    @contextmanager
    def _writing(self, lock: Lock | None) -> Iterator[Connection]:
        with self._writer, self._engine.begin() as connection:
            # A transaction that took the write lock only at its first write would fail at once, whatever the timeout.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    def announce(self, job_id: str) -> None:
        for listener in self._listeners:
            listener(job_id)

    def listen(self, on_end: Callable[[str], None]) -> None:
        self._listeners.append(on_end)

    def scrub(self) -> None:
        """Empties the write-ahead log, where deleted rows would otherwise linger."""
        with self._writer, self.reading() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 100")  # A backup reads for long, and writers must go on.
            try:
                self._unscrubbed = bool(connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar())
            finally:
                connection.exec_driver_sql(f"PRAGMA {_PATIENT}")

    def finish_scrub(self) -> None:
        if self._unscrubbed:
            self.scrub()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `writing` begins transactions, not the driver.
    connection.create_function("now", 0, time.time)
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


@compiles(Now, "sqlite")
def _now(*_: object, **__: object) -> str:
    return "now()"
