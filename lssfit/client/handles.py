"""A job and a model that live in the service."""

import io
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from lssfit.client.connection import Connection
from lssfit.client.documents import Dataset, JobState, Problem, ServiceError
from lssfit.model.summary import Summary
from lssfit.progress import Report

if TYPE_CHECKING:
    import pandas as pd

Records = Sequence[Mapping[str, Any]]

_LONGEST_WAIT = 20  # seconds: less than the idle time at which proxies usually hang up
_PROGRESS_WAIT = 0.5


def path_of(kind: str, object_id: str) -> str:
    """An id may be a user's text, and must not lead to another route."""
    if not object_id.strip("."):
        raise ValueError(f"{object_id!r} is not an id.")
    return f"/v1/{kind}/{quote(object_id, safe='')}"


def id_of(dataset: Dataset | str) -> str:
    return dataset if isinstance(dataset, str) else dataset.id


class Job:
    def __init__(self, connection: Connection, document: Any) -> None:
        self._connection, self.state = connection, JobState.model_validate(document)
        self.id = self.state.id

    def wait(self, timeout: float = math.inf, progress: Report | None = None) -> dict[str, Any]:
        """The result. After `timeout` seconds it raises `TimeoutError`, and the job goes on."""
        deadline = time.monotonic() + timeout
        longest = min(_PROGRESS_WAIT if progress else _LONGEST_WAIT, self._connection.timeout / 2)
        while self.state.status in ("queued", "running"):
            seconds = max(min(deadline - time.monotonic(), longest), 0)
            self._update("GET", "", headers={"Prefer": f"wait={seconds:.3f}"})
            if progress:
                progress(self.state.progress)
            if self.state.status in ("queued", "running") and time.monotonic() >= deadline:
                raise TimeoutError(f"Job {self.id} is still {self.state.status}.")
        if self.state.result is None:
            raise ServiceError(self.state.error or Problem(status=409, code="cancelled", detail="It was cancelled."))
        return self.state.result

    def cancel(self) -> None:
        self._update("POST", "/cancel")

    def delete(self) -> None:
        self._connection.send("DELETE", path_of("jobs", self.id))

    def _update(self, method: str, tail: str, **options: Any) -> None:
        self.state = JobState.model_validate(self._connection.json(method, path_of("jobs", self.id) + tail, **options))


class RemoteModel:
    def __init__(self, connection: Connection, model_id: str) -> None:
        self._connection, self.id, self._path = connection, model_id, path_of("models", model_id)

    @cached_property
    def summary(self) -> Summary:
        return Summary.model_validate(self._connection.json("GET", self._path), extra="ignore")

    def predict(
        self,
        rows: pd.DataFrame | Records,
        *,
        quantiles: Sequence[float] = (),
        cdf_at: Sequence[float] = (),
        extrapolate: bool = False,
        confidence: float | None = None,
        staging: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """As `lssfit.Model.predict`: a row that cannot be scored has NaNs, and the reason under `error`."""
        from lssfit.client import frames  # noqa: PLC0415

        given, index = (list(rows), None) if isinstance(rows, Sequence) else (frames.records(rows), rows.index)
        request: dict[str, Any] = {"rows": given, "quantiles": quantiles, "cdf_at": cdf_at, "extrapolate": extrapolate}
        request |= {"confidence": confidence, "staging": staging}
        answer = self._connection.json("POST", f"{self._path}/predictions", json=request)
        return frames.predictions(answer["rows"], quantiles, cdf_at, index)

    def score(self, dataset: Dataset | str, **fields: Any) -> pd.DataFrame:
        """Every row of a stored dataset, with the fields of `POST /v1/scorings`. Its job is then deleted."""
        import pandas as pd  # noqa: PLC0415

        request = fields | {"model_id": self.id, "dataset_id": id_of(dataset)}
        job = Job(self._connection, self._connection.json("POST", "/v1/scorings", json=request))
        try:
            job.wait()
            file = self._connection.send("GET", f"{path_of('jobs', job.id)}/scores", params={"format": "parquet"})
        finally:
            with suppress(ServiceError):
                job.delete()
        return pd.read_parquet(io.BytesIO(file.content))

    def centiles(self, **options: Any) -> pd.DataFrame:
        import pandas as pd  # noqa: PLC0415

        table = self._connection.json("POST", f"{self._path}/centiles", json=options)
        return pd.DataFrame(table["rows"], columns=table["columns"], dtype=float)

    def diagnostics(self) -> dict[str, Any]:
        return self._connection.json("GET", f"{self._path}/diagnostics")

    def report(self) -> str:
        return self._connection.send("GET", f"{self._path}/report").text

    def to_json(self) -> str:
        """For `lssfit.Model.from_json`, or another service's `import_model`."""
        return self._connection.send("GET", f"{self._path}/export").text

    def delete(self) -> None:
        self._connection.send("DELETE", self._path)

    def __repr__(self) -> str:
        return f"RemoteModel({self.id!r})"
