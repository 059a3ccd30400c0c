"""Stored models."""

import time
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select

from app.schemas.models import FitResult, ModelEntry
from app.schemas.pages import Page
from app.schemas.problems import not_found
from app.store.database import Database
from app.store.tables import model_documents, models
from lssfit.model.stored import StoredModel

_INSERT, _INSERT_DOCUMENT = insert(models), insert(model_documents)


class Models:
    def __init__(self, database: Database) -> None:
        self._database = database

    def result(self, model_id: str) -> FitResult:
        return FitResult.model_validate(self._one(select(models.c.result).where(models.c.id == model_id)))

    def load(self, model_id: str) -> StoredModel:
        query = select(model_documents.c.document).where(model_documents.c.model_id == model_id)
        return StoredModel.model_validate_json(self._one(query))

    def page(self, limit: int, cursor: int | None) -> Page[ModelEntry]:
        return self._database.page(select(models), limit, cursor, _as_entry)

    def delete(self, model_id: str) -> None:
        with self._database.writing() as connection:
            if not connection.execute(delete(models).where(models.c.id == model_id)).rowcount:
                raise not_found("model")
        self._database.scrub()

    def _one(self, query: Any) -> Any:
        with self._database.reading() as connection:
            value = connection.scalar(query)
        if value is None:
            raise not_found("model")
        return value


def insert_model(connection: Connection, result: FitResult, document: str) -> None:
    connection.execute(_INSERT, {"id": result.model_id, "created_at": time.time(), "result": result.model_dump()})
    connection.execute(_INSERT_DOCUMENT, {"model_id": result.model_id, "document": document})


def _as_entry(row: Row[Any]) -> ModelEntry:
    shared = {name: row.result[name] for name in ("model_id", "family", "n", "aic", "dataset_id")}
    created_at = datetime.fromtimestamp(row.created_at, UTC)
    return ModelEntry(**shared, formulas=row.result["spec"]["formulas"], created_at=created_at)
