"""The client itself."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from lssfit.client.connection import Connection
from lssfit.client.documents import Dataset
from lssfit.client.handles import Job, Records, RemoteModel, id_of, path_of

if TYPE_CHECKING:
    import pandas as pd


class Client:
    """Threads may share one. Further options, such as `verify`, go to `httpx2.Client`."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        key: str | None = None,
        *,
        retries: int = 6,
        timeout: float = 150,
        **options: Any,
    ) -> None:
        self._connection = Connection(url, key, retries, timeout, options)

    def upload(
        self,
        data: pd.DataFrame | Records | os.PathLike[str] | str,
        *,
        idempotency_key: str | None = None,
        **reading: Any,
    ) -> Dataset:
        """Stores a data frame, records, or the file at a path. `reading` has options such as `decimal`."""
        body: dict[str, Any]
        if isinstance(data, str | os.PathLike):  # Only the suffix is sent: a file may be named after a patient.
            body = {"files": {"file": (f"table{Path(data).suffix}", Path(data).read_bytes())}}
        elif isinstance(data, Sequence):
            body = {"json": data}
        else:
            from lssfit.client.frames import parquet  # noqa: PLC0415

            body = {"content": parquet(data), "headers": {"Content-Type": "application/vnd.apache.parquet"}}
        return Dataset.model_validate(
            self.request("POST", "/v1/datasets", idempotency_key=idempotency_key, params=reading, **body)
        )

    def fit(self, dataset: Dataset | str, *, formulas: Mapping[str, str], **fields: Any) -> RemoteModel:
        """Waits for the model. The fields are those of `POST /v1/fits`."""
        return self.model(self.submit("fits", dataset, formulas=formulas, **fields).wait()["model_id"])

    def submit(
        self, kind: str, dataset: Dataset | str | None = None, *, idempotency_key: str | None = None, **fields: Any
    ) -> Job:
        """Starts any analysis, such as `family-searches`, with the fields of its route."""
        source = {} if dataset is None else {"dataset_id": id_of(dataset)}
        answer = self.request("POST", f"/v1/{kind}", json=fields | source, idempotency_key=idempotency_key)
        return Job(self._connection, answer)

    def job(self, job_id: str) -> Job:
        return Job(self._connection, self.request("GET", path_of("jobs", job_id)))

    def model(self, model_id: str) -> RemoteModel:
        """It sends no request, so a key that may only score can use it."""
        return RemoteModel(self._connection, model_id)

    def import_model(self, text: str) -> RemoteModel:
        answer = self.request("POST", "/v1/models", content=text, headers={"Content-Type": "application/json"})
        return self.model(answer["model_id"])

    def delete_dataset(self, dataset: Dataset | str) -> None:
        self._connection.send("DELETE", path_of("datasets", id_of(dataset)))

    def each(
        self, kind: Literal["datasets", "jobs", "models", "audit-events"], **query: Any
    ) -> Iterator[dict[str, Any]]:
        """All the pages of a list, newest first."""
        while True:
            page = self.request("GET", f"/v1/{kind}", params=query)
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            query["cursor"] = page["next_cursor"]

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any other route that answers JSON, with the same retries and errors."""
        return self._connection.json(method, path, **options)

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
