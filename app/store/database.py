"""What the store needs of a database, be it SQLite or PostgreSQL."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import IntEnum
from importlib import resources
from typing import Any

import orjson
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Double, Engine, Row, Select, create_engine, exc, select
from sqlalchemy.sql.functions import FunctionElement

from app.schemas.pages import Page

# What it raises when it cannot be reached or written to, as opposed to a fault in a statement.
UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)


class StoreError(Exception):
    """The operator has something to put right. The message says what, and quotes no data."""


class Now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, since those of several machines differ."""

    type = Double()
    inherit_cache = True


NOW = Now()


class Lock(IntEnum):
    SCHEMA = 1
    QUEUE = 2


class Database(ABC):
    name: str  # for the operator; it holds no password
    shared: bool  # whether other services may use it at the same time

    def __init__(self, url: URL, **options: Any) -> None:
        self._engine: Engine = create_engine(
            url,
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            **options,
        )
        self.write_failed = False

    def reading(self) -> Connection:
        """Each statement sees the latest commit."""
        return self._engine.connect()

    @contextmanager
    def writing(self, lock: Lock | None = None) -> Iterator[Connection]:
        """A transaction. Those with the same lock run one at a time."""
        try:
            with self._writing(lock) as connection:
                yield connection
        except UNAVAILABLE:
            self.write_failed = True
            raise

    @abstractmethod
    def _writing(self, lock: Lock | None) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Connection]:
        """All statements see the same commit."""

    @abstractmethod
    def announce(self, job_id: str) -> None:
        """Tells listeners that a job has ended. The news may be lost."""

    @abstractmethod
    def listen(self, on_end: Callable[[str], None]) -> None: ...

    def scrub(self) -> None:  # noqa: B027
        """Removes from the disk what has been deleted, where the database allows that."""

    def finish_scrub(self) -> None:  # noqa: B027
        """Completes a scrub that a reader held up."""

    def resume_serials(self, connection: Connection) -> None:  # noqa: B027
        """To be called after rows were inserted with serials of their own."""

    def upgrade(self, revision: str = "head") -> None:
        config = _alembic()
        with self.writing(Lock.SCHEMA) as connection:
            if _revision(connection) not in (None, *_known_revisions()):
                raise StoreError(f"{self.name} was written by a later release. Upgrade lssfit.")
            config.attributes["connection"] = connection
            command.upgrade(config, revision)

    def revision(self) -> str | None:
        with self.reading() as connection:
            return _revision(connection)

    def require_current(self) -> None:
        found, wanted = self.revision(), next(_known_revisions())
        if found is None:
            raise StoreError(f"{self.name} holds no lssfit database.")
        if found != wanted:
            raise StoreError(
                f"{self.name} has revision {found}, and this release has {wanted}. Use the release that serves it."
            )

    def ping(self) -> None:
        with self.reading() as connection:
            connection.execute(select(1))

    def page[Item](
        self, query: Select[Any], limit: int, cursor: int | None, item: Callable[[Row[Any]], Item]
    ) -> Page[Item]:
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


def json_size(*values: object) -> int:
    return len(orjson.dumps(values))


def _alembic() -> Config:
    config = Config()
    config.set_main_option("script_location", str(resources.files("migrations")).replace("%", "%%"))
    return config


def _known_revisions() -> Iterator[str]:
    """The latest first."""
    return (script.revision for script in ScriptDirectory.from_config(_alembic()).walk_revisions())


def _revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()
