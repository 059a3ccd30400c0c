"""A route for each registered analysis."""

from collections.abc import Awaitable, Sequence
from functools import partial

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from app.analyses import ANALYSES
from app.analyses.registry import Analysis, Given
from app.api.access import CurrentCaller
from app.api.apart import Apart
from app.api.conventions import problems
from app.api.dispatcher import Dispatcher
from app.api.idempotency import CREATION_PROBLEMS, Creation, IdempotencyKey, creation_headers
from app.api.jobs import job_of, job_response
from app.api.json_route import JSON_BODY_PROBLEMS, JsonBodyRoute, of_large_body
from app.api.turns import Turns
from app.api.viewing import ROWS_GONE
from app.api.waiting import Prefer, Waiters, seconds_to_wait
from app.reading import Submission, read_submission
from app.schemas.callers import Caller
from app.schemas.datasets import Dataset
from app.schemas.jobs import JobRequest, model_ids
from app.schemas.problems import RefusalError
from app.settings import Settings
from app.store import Store
from app.store.jobs import NewJob
from lssfit.tables.table import Table

_LIGHT_CELLS = 200_000


class _HeavyError(Exception):
    """Checking the request takes stored models, or so many cells that it needs a turn."""


def add_routes(
    router: APIRouter, store: Store, settings: Settings, waiters: Waiters, dispatcher: Dispatcher, readers: Apart
) -> None:
    turns = Turns()

    def source(submitted: Submission, caller: Caller, named: list[str]) -> tuple[Dataset, Table | None]:
        """The job's dataset, and its rows if they are not stored."""
        if (request := submitted.request).uses_rows_of_models:
            first, *others = (store.dataset_of(caller, own) for own in named)
            if any(own.data_hash != first.data_hash for own in others):
                raise RefusalError(422, "not_comparable", "This refits the models, so they must be of one dataset.")
            return first, None
        if (dataset_id := getattr(request, "dataset_id", None)) is not None:
            return store.datasets.get(caller, dataset_id), None
        return submitted.inline or (Dataset.of(Table(0, {})), Table(0, {}))

    def checked(analysis: Analysis, submitted: Submission, caller: Caller, *, has_turn: bool) -> NewJob:
        request = submitted.request
        stored = request.model_dump(exclude={"data", "dataset_id"})
        if (named := model_ids(stored)) and not has_turn:
            raise _HeavyError
        models, test_id = store.models.opened(caller, named), stored.get("test_dataset_id")
        dataset, inline = source(submitted, caller, named)
        test_types = None if test_id is None else store.datasets.get(caller, test_id).types

        def load(names: Sequence[str]) -> Table:
            if not (inline or has_turn) and dataset.rows * len(names) > _LIGHT_CELLS:
                raise _HeavyError
            return inline or store.datasets.load(dataset, names)

        needs = analysis.check(request, Given(dataset, load, models, test_types, settings))
        return NewJob(analysis.kind, needs.seconds, stored, needs.columns, dataset, inline)

    def accept(
        analysis: Analysis, given: JobRequest | Submission, caller: Caller, key: str | None, *, has_turn: bool
    ) -> tuple[str, bool]:
        submitted = given if isinstance(given, Submission) else Submission.of(given, settings, repeatable=bool(key))
        creation = Creation(store.admissions, caller, key, analysis.kind, lambda: submitted.canonical)
        job_id, replayed = creation.once(
            lambda once: store.jobs.add(caller, once, checked(analysis, submitted, caller, has_turn=has_turn)),
            lambda caller, job_id: store.jobs.get(caller, job_id).id,
        )
        dispatcher.publish(job_id)  # Only after the commit, or a worker could look for the row before it exists.
        return job_id, replayed

    async def answer(caller: Caller, job_id: str, prefer: str | None, *, replayed: bool) -> Response:
        job = await waiters.job(caller, job_id, seconds_to_wait(prefer))
        return job_response(job, 202, creation_headers(f"/v1/jobs/{job_id}", replayed=replayed))

    def add(analysis: Analysis) -> None:
        async def submit(
            request: JobRequest | Submission, caller: CurrentCaller, prefer: Prefer = None, key: IdempotencyKey = None
        ) -> Awaitable[Response]:
            accepting = partial(accept, analysis, request, caller, key)
            try:
                job_id, replayed = await run_in_threadpool(accepting, has_turn=False)
            except _HeavyError:
                async with turns.take(caller):
                    job_id, replayed = await run_in_threadpool(accepting, has_turn=True)
            return answer(caller, job_id, prefer, replayed=replayed)

        @of_large_body(submit)
        async def submit_apart(raw: bytes, caller: Caller, prefer: str | None, key: str | None) -> Awaitable[Response]:
            reading = partial(read_submission, raw, analysis.request, settings.without_secrets, repeatable=bool(key))
            return await submit(await readers.run(caller, lambda: reading), caller, prefer, key)

        submit.__annotations__["request"] = analysis.request
        router.add_api_route(
            f"/v1/{analysis.kind}",
            submit,
            methods=["POST"],
            status_code=202,
            name=analysis.run.__name__,
            description=analysis.run.__doc__,
            tags=["analyses"],
            response_model=job_of(analysis.result),
            responses=problems(
                {**JSON_BODY_PROBLEMS, **CREATION_PROBLEMS, **ROWS_GONE, 404: "There is no such dataset or model."}
            ),
            route_class_override=JsonBodyRoute,
        )

    for analysis in ANALYSES.values():
        add(analysis)
