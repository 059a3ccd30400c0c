"""Has a model's plots and other views worked out in other processes, so that they never hold up a request."""

from collections.abc import Callable
from functools import partial
from typing import Literal, Protocol

from fastapi import Response
from starlette.concurrency import run_in_threadpool

from app.api.apart import Apart, Processes
from app.api.scorers import Scorers
from app.schemas.callers import Caller
from app.schemas.datasets import Dataset
from app.schemas.problems import RefusalError
from app.settings import Settings
from app.store import Store
from app.views import Viewed
from lssfit.bone.reference import StoredReference
from lssfit.errors import SpecError, quoted, suggestion
from lssfit.model.stored import StoredModel

Rows = Literal["needed", "used", "unused"]

ROWS_GONE = {409: "It needs the rows, which are no longer stored."}
MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "svg": "image/svg+xml",
    "png": "image/png",
    "html": "text/html",
}
# These answers show rows, and a browser may open them.
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "Vary": "Accept",
    "X-Content-Type-Options": "nosniff",
}


class Viewers(Processes, Protocol):
    @property
    def readers(self) -> Processes: ...

    def prepare(self) -> None:
        """Starts a process if there is none, and does not wait for it."""


class Viewing:
    def __init__(self, store: Store, settings: Settings, scorers: Scorers, viewers: Viewers) -> None:
        self._store, self._limits, self._scorers, self.viewers = store, settings.limits, scorers, viewers
        self._apart = Apart(viewers)

    async def model(self, caller: Caller, model_id: str) -> StoredModel:
        return (await self._scorers.get(caller, model_id)).model

    async def reference(self, caller: Caller, model_id: str) -> StoredReference | None:
        """None for a fitted model."""
        model = (await self._scorers.either(caller, model_id)).model
        return model if isinstance(model, StoredReference) else None

    async def has_rows(self, caller: Caller, model_id: str) -> bool:
        return await run_in_threadpool(self._dataset, caller, model_id, "used") is not None

    async def answer(
        self,
        caller: Caller,
        model_id: str,
        view: Callable[[Viewed], bytes],
        kind: str,
        rows: Rows,
        by: str | None = None,
    ) -> Response:
        """`by` is a further column that the view reads."""
        model = await self.model(caller, model_id)

        return await self.run(caller, lambda: partial(view, self._viewed(caller, model_id, model, rows, by)), kind)

    async def run(self, caller: Caller, prepare: Callable[[], Callable[[], bytes]], kind: str) -> Response:
        """`prepare` runs in a thread once it is the caller's turn, and returns the work for the other process."""
        return showing_rows(await self._apart.run(caller, prepare), kind)

    def _viewed(self, caller: Caller, model_id: str, model: StoredModel, rows: Rows, by: str | None) -> Viewed:
        if rows == "unused" or (dataset := self._dataset(caller, model_id, rows)) is None:
            return Viewed(model, None, {}, self._limits)
        if by is not None and by not in dataset.types:
            raise SpecError("unknown_column", f"The data have no column {quoted(by)}. {suggestion(by, dataset.types)}")
        if not self._store.audit.is_recorded(caller, "read", "dataset", dataset.id):
            self._store.audit.record_use(caller, "read", "dataset", dataset.id)
        table = self._store.datasets.load(dataset, [*model.checked.identity.columns, *([] if by is None else [by])])
        return Viewed(model, table, dataset.types, self._limits)

    def _dataset(self, caller: Caller, model_id: str, rows: Rows) -> Dataset | None:
        try:
            return self._store.dataset_of(caller, model_id)
        except RefusalError as refusal:
            if rows == "needed" or refusal.problem.code != "rows_gone":
                raise
            return None


def showing_rows(body: bytes, kind: str) -> Response:
    return Response(body, headers=_HEADERS, media_type=MEDIA_TYPES[kind])


def negotiated[Format: str](accept: str | None, offered: tuple[Format, ...]) -> Format:
    """The format that the Accept header likes best. Among equals, one that it names, and then the first offered."""
    qualities = {}
    for entry in (accept or "*/*").lower().split(","):
        media_range, *parameters = (part.strip() for part in entry.split(";"))
        quality = next((own[2:] for own in parameters if own.startswith("q=")), "1")
        qualities[media_range] = float(quality) if quality.replace(".", "", 1).isdecimal() else 1.0

    def liking(kind: str) -> tuple[float, int]:
        ranges = ("*/*", MEDIA_TYPES[kind].partition("/")[0] + "/*", MEDIA_TYPES[kind])
        return next(((qualities[ranges[k]], k) for k in (2, 1, 0) if ranges[k] in qualities), (0, 0))

    if liking(best := max(offered, key=liking))[0]:
        return best
    raise RefusalError(406, "not_acceptable", f"Accept one of {', '.join(MEDIA_TYPES[own] for own in offered)}.")


def other_formats(*kinds: str) -> dict[int | str, dict[str, object]]:
    """For the OpenAPI document."""
    return {200: {"content": {MEDIA_TYPES[kind]: {"schema": {"type": "string"}} for kind in kinds}}}
