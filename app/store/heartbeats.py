"""Which workers live."""

from sqlalchemy import delete, func, insert, select, update

from app.store.database import NOW, Database
from app.store.tables import heartbeats

_SILENT_SECONDS = 5


class Heartbeats:
    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, worker: str, warm: int) -> None:
        with self._database.writing() as connection:
            if not connection.execute(
                update(heartbeats).filter_by(worker=worker).values(seen_at=NOW, warm=warm)
            ).rowcount:
                connection.execute(delete(heartbeats).where(heartbeats.c.seen_at < NOW - 3600))
                connection.execute(insert(heartbeats).values(worker=worker, seen_at=NOW, warm=warm))

    def warm_processes(self) -> int:
        with self._database.reading() as connection:
            alive = heartbeats.c.seen_at > NOW - _SILENT_SECONDS
            return connection.scalar(select(func.sum(heartbeats.c.warm)).where(alive)) or 0
