"""The files that scorings made. Each goes with its job, and with its dataset."""

from sqlalchemy import Connection, insert, select

from app.schemas.callers import Caller
from app.schemas.problems import RefusalError, not_found
from app.store.database import NOW, Database
from app.store.tables import jobs, score_parts, scores

_PART_BYTES = 1 << 25


class Scores:
    def __init__(self, database: Database) -> None:
        self._database = database

    def file(self, caller: Caller, job_id: str) -> bytes:
        """As Parquet."""
        job = select(jobs.c.kind, jobs.c.status).filter_by(id=job_id, tenant=caller.tenant)
        parts = select(score_parts.c.data).filter_by(scores_id=job_id).order_by(score_parts.c.position)
        with self._database.reading() as connection:
            if (found := connection.execute(job).first()) is None:
                raise not_found("job")
            if (found.kind, found.status) != ("scorings", "succeeded"):
                detail = f"Only a scoring that has succeeded has scores. This job is: {found.kind}, {found.status}."
                raise RefusalError(409, "no_scores", detail)
            if content := b"".join(connection.scalars(parts)):
                return content
        raise RefusalError(410, "scores_erased", "The scores were erased with their dataset.")


def insert_scores(connection: Connection, tenant: str, job_id: str, dataset_id: str, content: bytes) -> int:
    """Returns the size to charge."""
    values = {"id": job_id, "tenant": tenant, "size": len(content), "dataset_id": dataset_id}
    connection.execute(insert(scores).values(created_at=NOW), values)
    for position, start in enumerate(range(0, len(content), _PART_BYTES)):
        part = memoryview(content)[start : start + _PART_BYTES]
        connection.execute(insert(score_parts), {"scores_id": job_id, "position": position, "data": part})
    return len(content)
