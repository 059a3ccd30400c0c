"""/v1/datasets."""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.api.conventions import MOST_UPLOAD_BYTES, Cursor, Limit, media_type, problems
from app.schemas.datasets import Dataset
from app.schemas.pages import Page
from app.schemas.problems import RefusalError, not_found
from app.store import Store
from lssfit.tables.delimited import read_csv
from lssfit.tables.records import read_json
from lssfit.tables.table import Table

_READERS = {
    "text/csv": read_csv,
    "text/tab-separated-values": read_csv,
    "text/plain": read_csv,
    "application/json": read_json,
}
_BY_SUFFIX = {"csv": read_csv, "tsv": read_csv, "txt": read_csv, "json": read_json}
_BODY = {
    "required": True,
    "content": {
        "text/csv": {"schema": {"type": "string"}, "example": "age,bmi\n2,16.3\n3,15.2\n4,16.1\n"},
        "application/json": {
            "schema": {"type": "array", "items": {"type": "object"}},
            "example": [{"age": 2, "bmi": 16.3}, {"age": 3, "bmi": None}],
        },
        "multipart/form-data": {
            "schema": {
                "type": "object",
                "properties": {"file": {"type": "string", "format": "binary"}},
                "required": ["file"],
            }
        },
    },
}
_MISSING = {404: "There is no such dataset."}


def add_routes(router: APIRouter, store: Store) -> None:
    @router.post(
        "/v1/datasets",
        status_code=201,
        tags=["datasets"],
        max_body_size=MOST_UPLOAD_BYTES,
        openapi_extra={"requestBody": _BODY},
        responses=problems({413: "The file is too large.", 415: "The file is not CSV or JSON."}),
    )
    async def upload_dataset(request: Request, response: Response) -> Dataset:
        """Store a table, sent as the body or as the multipart field `file`."""
        reader, raw = await _uploaded(request)
        dataset = await run_in_threadpool(lambda: store.datasets.add(reader(raw)))
        response.headers["Location"] = f"/v1/datasets/{dataset.id}"
        return dataset

    @router.get("/v1/datasets", tags=["datasets"])
    def list_datasets(limit: Limit = 50, cursor: Cursor = None) -> Page[Dataset]:
        """List the stored tables."""
        return store.datasets.page(limit, cursor)

    @router.get("/v1/datasets/{dataset_id}", tags=["datasets"], responses=problems(_MISSING))
    def get_dataset(dataset_id: str) -> Dataset:
        """Describe a table. Its rows are never returned."""
        dataset = store.datasets.find(dataset_id)
        if dataset is None:
            raise not_found("dataset")
        return dataset

    @router.delete(
        "/v1/datasets/{dataset_id}",
        status_code=204,
        tags=["datasets"],
        responses=problems({**_MISSING, 409: "A job still needs it."}),
    )
    def delete_dataset(dataset_id: str) -> None:
        """Erase a table. Models that were fitted to it still predict."""
        store.datasets.delete(dataset_id)


async def _uploaded(request: Request) -> tuple[Callable[[bytes], Table], bytes]:
    kind = media_type(request.headers.get("content-type"))
    if kind != "multipart/form-data":
        return _reader(kind), await request.body()
    async with request.form(max_files=1) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise RefusalError(422, "invalid_request", "A multipart upload needs the table as a file named `file`.")
        # Browsers and curl label a part by guesswork, so its name counts first.
        suffix = (file.filename or "").rpartition(".")[2].lower()
        return _BY_SUFFIX.get(suffix) or _reader(media_type(file.content_type)), await file.read()


def _reader(kind: str) -> Callable[[bytes], Table]:
    if kind not in _READERS:
        raise RefusalError(
            415, "unsupported_media_type", "Send the table with Content-Type text/csv or application/json."
        )
    return _READERS[kind]
