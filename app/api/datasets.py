"""/v1/datasets."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api.access import CurrentCaller
from app.api.conventions import Cursor, Limit, problems
from app.api.idempotency import Creation, IdempotencyKey, creation_headers
from app.api.uploads import upload_route, uploaded
from app.schemas.datasets import Dataset
from app.schemas.pages import Page
from app.settings import Settings
from app.store import Store
from app.store.admissions import Once
from lssfit.tables.delimited import read_csv
from lssfit.tables.records import read_json

_READERS = {
    "text/csv": read_csv,
    "application/json": read_json,
    "text/tab-separated-values": read_csv,
    "text/plain": read_csv,
}
_CONTENT = {
    "text/csv": {"schema": {"type": "string"}, "example": "age,bmi\n2,16.3\n3,15.2\n4,16.1\n"},
    "application/json": {
        "schema": {"type": "array", "items": {"type": "object"}},
        "example": [{"age": 2, "bmi": 16.3}, {"age": 3, "bmi": None}],
    },
}
_MISSING = {404: "There is no such dataset."}


def add_routes(router: APIRouter, store: Store, settings: Settings) -> None:
    @router.post("/v1/datasets", tags=["datasets"], **upload_route(_CONTENT, "CSV or JSON", settings))
    async def upload_dataset(
        request: Request, response: Response, caller: CurrentCaller, key: IdempotencyKey = None
    ) -> Dataset:
        """Store a table, sent as the body or as the multipart field `file`."""
        file = await uploaded(request, list(_READERS))

        def make(once: Once | None) -> Dataset:
            return store.datasets.add(caller, once, _READERS[file.media_type](file.content, settings))

        creation = Creation(store.admissions, caller, key, "datasets", lambda: file.content)
        async with request.app.state.turns.take(caller, heavy=file.heavy):
            dataset, replayed = await run_in_threadpool(creation.once, make, store.datasets.get)
        response.headers.update(creation_headers(f"/v1/datasets/{dataset.id}", replayed=replayed))
        return dataset

    @router.get("/v1/datasets", tags=["datasets"])
    def list_datasets(caller: CurrentCaller, limit: Limit = 50, cursor: Cursor = None) -> Page[Dataset]:
        """List the stored tables."""
        return store.datasets.page(caller, limit, cursor)

    @router.get("/v1/datasets/{dataset_id}", tags=["datasets"], responses=problems(_MISSING))
    def get_dataset(dataset_id: str, caller: CurrentCaller) -> Dataset:
        """Describe a table, without its rows."""
        return store.datasets.get(caller, dataset_id)

    @router.delete(
        "/v1/datasets/{dataset_id}",
        status_code=204,
        tags=["datasets"],
        responses=problems({**_MISSING, 409: "A job still needs it."}),
    )
    def delete_dataset(dataset_id: str, caller: CurrentCaller) -> None:
        """Erase a table. Models that were fitted to it still predict."""
        store.datasets.delete(caller, dataset_id)
