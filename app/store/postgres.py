"""PostgreSQL, which many API processes and workers share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import psycopg
from sqlalchemy import Connection, ExceptionContext, event, exc, func, make_url, select, text
from sqlalchemy.ext.compiler import compiles

from app.repeating import repeating
from app.store.database import UNAVAILABLE, Database, Lock, Now, StoreError
from app.store.tables import metadata
from app.store.watchdog import LOOK_SECONDS, Watchdog

_CHANNEL = "lssfit_job_ended"
_LOCK_SPACE = int.from_bytes(b"lssf")
# A server that has gone silent must come to an error, and not hang a thread. The URL may set each of these.
_CONNECTION = {
    "application_name": "lssfit",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SESSION = (
    "idle_in_transaction_session_timeout = '20s'",  # A frozen process must not keep its locks.
)


class Postgres(Database):
    shared = True

    def __init__(self, address: str) -> None:
        try:
            url = make_url(address)
            url.set(drivername="postgresql+psycopg").get_dialect()().create_connect_args(url)
        except exc.ArgumentError, ValueError:
            url = None
        if url is None or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
            raise StoreError(
                "The database URL must be like postgresql://user:password@host:5432/name, with any @, / or : in the"
                " password percent-encoded. For SQLite, leave it out and use --data-dir."
            )
        super().__init__(
            url.set(drivername="postgresql+psycopg", query={**_CONNECTION, **url.query}),
            isolation_level="AUTOCOMMIT",  # A read is then one round trip, not three.
            pool_size=10,
            max_overflow=0,
            pool_timeout=15,
            pool_pre_ping=True,
            pool_use_lifo=True,
        )
        event.listen(self._engine, "connect", _configure)
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self._closed, watchdog = threading.Event(), Watchdog(self._connect)
        event.listen(self._engine, "connect", watchdog.watch, insert=True)
        event.listen(self._engine, "handle_error", _read_only_is_unavailable)
        repeating("watching the database", watchdog.look, self._closed, LOOK_SECONDS)

    def _connect(self) -> psycopg.Connection[Any]:
        """Outside the pool."""
        arguments, options = self._engine.dialect.create_connect_args(self._engine.url)
        return psycopg.connect(*arguments, **options, autocommit=True)

    @contextmanager
    def _writing(self, lock: Lock | None) -> Iterator[Connection]:
        with self._transaction("READ COMMITTED") as connection:
            if lock:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, {lock.value})")
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with self._transaction("REPEATABLE READ") as connection:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield connection

    @contextmanager
    def _transaction(self, isolation: str) -> Iterator[Connection]:
        with self._engine.connect() as connection, connection.execution_options(isolation_level=isolation).begin():
            yield connection

    def announce(self, job_id: str) -> None:
        with suppress(*UNAVAILABLE), self.reading() as connection:
            connection.execute(select(func.pg_notify(_CHANNEL, job_id)))

    def listen(self, on_end: Callable[[str], None]) -> None:
        repeating("listening to the database", partial(self._listen, on_end), self._closed)

    def _listen(self, on_end: Callable[[str], None]) -> None:
        with self._connect() as connection:
            connection.execute(f"LISTEN {_CHANNEL}")
            for notice in connection.notifies():
                on_end(notice.payload)

    def resume_serials(self, connection: Connection) -> None:
        for table in metadata.sorted_tables:
            if "serial" in table.c:
                sequence = func.pg_get_serial_sequence(table.name, "serial")
                connection.execute(select(func.setval(sequence, func.max(table.c.serial))))

    def upgrade(self, revision: str = "head") -> None:
        with self.reading() as connection:
            if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
                raise StoreError(f"{self.name} has the encoding {encoding}. Create it with ENCODING 'UTF8'.")
        super().upgrade(revision)

    def close(self) -> None:
        self._closed.set()
        super().close()


def _configure(connection: psycopg.Connection[Any], _record: object) -> None:
    for setting in _SESSION:
        connection.execute(f"SET {setting}")
    connection.commit()


def _read_only_is_unavailable(context: ExceptionContext) -> None:
    """As after a failover. Dropping the connections lets the next ones find the new primary."""
    if isinstance(context.original_exception, psycopg.errors.ReadOnlySqlTransaction):
        context.is_disconnect = True
        raise exc.OperationalError(None, None, context.original_exception)


@compiles(Now, "postgresql")
def _now(*_: object, **__: object) -> str:
    return "date_part('epoch', statement_timestamp())"
