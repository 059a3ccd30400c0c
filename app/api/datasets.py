"""/v1/datasets."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api.access import CurrentCaller
from app.api.apart import LARGE_BYTES, Apart
from app.api.conventions import Cursor, Limit, problems
from app.api.idempotency import Creation, IdempotencyKey, creation_headers
from app.api.uploads import upload_route, uploaded
from app.reading import read_upload
from app.schemas.datasets import Dataset
from app.schemas.pages import Page
from app.settings import Settings
from app.store import Store
from app.store.admissions import Once
from lssfit.tables.files import ReadOptions, is_compressed

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_BINARY = (_XLSX, "application/vnd.apache.parquet", "application/jsonl", "application/gzip", "application/octet-stream")
_CONTENT = {
    "text/csv": {"schema": {"type": "string"}, "example": "age,bmi\n2,16.3\n3,15.2\n4,16.1\n"},
    "application/json": {
        "schema": {"type": "array", "items": {"type": "object"}},
        "example": [{"age": 2, "bmi": 16.3}, {"age": 3, "bmi": None}],
    },
} | {kind: {"schema": {"type": "string", "format": "binary"}} for kind in _BINARY}
_MISSING = {404: "There is no such dataset."}


def add_routes(router: APIRouter, store: Store, settings: Settings, readers: Apart) -> None:
    @router.post("/v1/datasets", tags=["datasets"], **upload_route(_CONTENT, "a table", settings))
    async def upload_dataset(
        request: Request,
        response: Response,
        caller: CurrentCaller,
        options: Annotated[ReadOptions, Query()],
        key: IdempotencyKey = None,
    ) -> Dataset:
        """Store a table, sent as the body or as the multipart field `file`. Its content shows its format."""
        file = await uploaded(request)
        apart = len(file.content) >= LARGE_BYTES or is_compressed(file.content)
        is_json, most_bytes = file.media_type == "application/json", settings.max_upload_megabytes << 20
        reading = partial(read_upload, file.content, options, settings.limits, most_bytes, is_json=is_json)

        def make(once: Once | None) -> Dataset:
            return store.datasets.add(caller, once, *(readers.processes.run(reading) if apart else reading()))

        given = options.model_dump_json(exclude_none=True).removeprefix("{}")
        creation = Creation(store.admissions, caller, key, f"datasets{given}", lambda: file.content)
        async with readers.turn(caller) if apart else request.app.state.turns.take(caller, heavy=file.heavy):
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
        """Erase a table, and its scores. Models that were fitted to it still predict."""
        store.datasets.delete(caller, dataset_id)
