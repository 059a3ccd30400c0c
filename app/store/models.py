"""Stored models."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Column, Connection, Row, insert, select

from app.schemas.callers import Caller
from app.schemas.models import FitResult, ModelEntry, ModelResult, PeakResult
from app.schemas.pages import Page
from app.schemas.problems import not_found
from app.store.admissions import Admissions, Once
from app.store.audit import record
from app.store.database import NOW, Database, json_size
from app.store.ledger import erase
from app.store.tables import model_documents, models
from lssfit.model.stored import StoredModel
from lssfit.portable import of_kind, parsed

_INSERT, _INSERT_DOCUMENT = insert(models).values(created_at=NOW).inline(), insert(model_documents)


class Models:
    def __init__(self, database: Database, admissions: Admissions) -> None:
        self._database, self._admissions = database, admissions

    def add(self, caller: Caller, once: Once | None, result: ModelResult, document: str) -> ModelResult:
        with self._database.writing() as connection:
            size = insert_model(connection, caller.tenant, result, document)
            self._admissions.admit(connection, caller, once, "model", result.model_id, size)
        return result

    def require(self, caller: Caller, model_id: str) -> None:
        self._one(caller, model_id, models.c.id)

    def result(self, caller: Caller, model_id: str) -> ModelResult:
        result = self._one(caller, model_id, models.c.result)
        return (PeakResult if "kind" in result else FitResult).model_validate(result)

    def document(self, caller: Caller, model_id: str) -> str:
        """As it is exported."""
        return self._one(caller, model_id, model_documents.c.document)

    def opened(self, caller: Caller, model_ids: list[str]) -> dict[str, StoredModel]:
        return {own: of_kind(parsed(self.document(caller, own)), StoredModel) for own in model_ids}

    def page(self, caller: Caller, limit: int, cursor: int | None) -> Page[ModelEntry]:
        return self._database.page(select(models).filter_by(tenant=caller.tenant), limit, cursor, _as_entry)

    def delete(self, caller: Caller, model_id: str) -> None:
        with self._database.writing() as connection:
            if not erase(connection, models, caller.tenant, model_id):
                raise not_found("model")
            record(connection, caller, "deleted", "model", model_id)
        self._database.scrub()

    def _one(self, caller: Caller, model_id: str, column: Column[Any]) -> Any:
        query = select(column).join_from(models, model_documents)
        with self._database.reading() as connection:
            value = connection.scalar(query.where(models.c.id == model_id, models.c.tenant == caller.tenant))
        if value is None:
            raise not_found("model")
        return value


def insert_model(connection: Connection, tenant: str, result: ModelResult, document: str) -> int:
    """Returns its size, which has still to be charged."""
    summary = result.model_dump()
    size = len(document) + json_size(summary)
    connection.execute(_INSERT, {"id": result.model_id, "tenant": tenant, "size": size, "result": summary})
    connection.execute(_INSERT_DOCUMENT, {"model_id": result.model_id, "document": document})
    return size


def _as_entry(row: Row[Any]) -> ModelEntry:
    shared = {name: row.result.get(name) for name in ("model_id", "family", "n", "aic", "dataset_id")}
    created_at = datetime.fromtimestamp(row.created_at, UTC)
    return ModelEntry(
        **shared, kind=row.result.get("kind", "fit"), formulas=row.result["spec"].get("formulas"), created_at=created_at
    )
