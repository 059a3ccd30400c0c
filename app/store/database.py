"""Connections, transactions and the upgrade of the schema."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

import orjson
from alembic import command
from alembic.config import Config
from sqlalchemy import URL, Connection, Row, Select, create_engine, event, select

from app.schemas.pages import Page

Item = TypeVar("Item")

_PRAGMAS = (
    "busy_timeout = 60000",
    "page_size = 16384",  # Columns are large blobs.
    "journal_mode = WAL",
    "synchronous = FULL",  # An accepted job survives a power cut.
    "foreign_keys = ON",
    "secure_delete = ON",  # Deleted rows are overwritten.
)


class Database:
    def __init__(self, file: Path) -> None:
        self._engine = create_engine(
            URL.create("sqlite", database=str(file)),
            hide_parameters=True,
            max_overflow=-1,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
        )
        event.listen(self._engine, "connect", _configure)

    def upgrade(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(resources.files("migrations")).replace("%", "%%"))
        with self.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def reading(self) -> Connection:
        """Each statement sees the latest commit."""
        return self._engine.connect()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            # A transaction that took the write lock only at its first write would fail at once, whatever the timeout.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """Empties the write-ahead log, where deleted rows would otherwise linger."""
        with self.reading() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def ping(self) -> None:
        with self.reading() as connection:
            connection.execute(select(1))

    def page(self, query: Select[Any], limit: int, cursor: int | None, item: Callable[[Row[Any]], Item]) -> Page[Item]:
        serial = query.selected_columns.serial
        if cursor is not None:
            query = query.where(serial < cursor)
        with self.reading() as connection:
            rows = connection.execute(query.order_by(serial.desc()).limit(limit + 1)).all()
        return Page(
            items=[item(row) for row in rows[:limit]], next_cursor=rows[limit - 1].serial if rows[limit:] else None
        )

    def close(self) -> None:
        self._engine.dispose()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # `writing` begins transactions, not the driver.
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
