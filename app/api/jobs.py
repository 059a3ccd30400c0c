"""/v1/jobs, and a route for each registered analysis."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from app.analyses import ANALYSES
from app.analyses.registry import Analysis
from app.api.conventions import JSON_BODY_PROBLEMS, Cursor, JsonBodyRoute, Limit, problems
from app.api.waiting import Prefer, Waiters, seconds_to_wait
from app.schemas.jobs import AnalysisRequest, Job, JobState, Status
from app.schemas.pages import Page
from app.store import Store
from app.store.datasets import describe, unknown_dataset
from lssfit.tables.records import from_records
from lssfit.tables.table import Table

_MISSING = {404: "There is no such job."}


def add_routes(router: APIRouter, store: Store, waiters: Waiters, publish: Callable[[str], None]) -> None:
    for analysis in ANALYSES.values():
        _add_analysis(router, analysis, store, waiters, publish)
    any_job = _job_of(functools.reduce(operator.or_, [analysis.result for analysis in ANALYSES.values()]))

    @router.get("/v1/jobs", tags=["jobs"])
    def list_jobs(limit: Limit = 50, cursor: Cursor = None, status: Status | None = None) -> Page[JobState]:
        """List jobs, without their results."""
        return store.jobs.page(limit, cursor, status)

    @router.get("/v1/jobs/{job_id}", tags=["jobs"], response_model=any_job, responses=problems(_MISSING))
    async def get_job(job_id: str, prefer: Prefer = None) -> Response:
        """Poll a job."""
        return _answer(await waiters.job(job_id, seconds_to_wait(prefer)), 200)

    @router.post(
        "/v1/jobs/{job_id}/cancel",
        tags=["jobs"],
        response_model=any_job,
        responses=problems({**_MISSING, 409: "The job has already succeeded or failed."}),
    )
    def cancel_job(job_id: str) -> Response:
        """Cancel a job, and stop its computation."""
        store.jobs.cancel(job_id)
        waiters.notify(job_id)
        return _answer(store.jobs.get(job_id), 200)

    @router.delete("/v1/jobs/{job_id}", status_code=204, tags=["jobs"], responses=problems(_MISSING))
    def delete_job(job_id: str) -> None:
        """Delete a job, and stop it if it is running. A model that it stored stays."""
        store.jobs.delete(job_id)
        waiters.notify(job_id)


def _add_analysis(
    router: APIRouter, analysis: Analysis, store: Store, waiters: Waiters, publish: Callable[[str], None]
) -> None:
    async def submit(request: AnalysisRequest, prefer: Prefer = None) -> Response:
        job_id = await run_in_threadpool(_accept, analysis, request, store)
        publish(job_id)  # Only after the commit, or a worker could look for the row before it exists.
        return _answer(await waiters.job(job_id, seconds_to_wait(prefer)), 202)

    submit.__annotations__["request"] = analysis.request
    router.add_api_route(
        f"/v1/{analysis.kind}",
        submit,
        methods=["POST"],
        status_code=202,
        name=analysis.run.__name__,
        description=analysis.run.__doc__,
        tags=["analyses"],
        response_model=_job_of(analysis.result),
        responses=problems(JSON_BODY_PROBLEMS),
        route_class_override=JsonBodyRoute,
    )


def _accept(analysis: Analysis, request: AnalysisRequest, store: Store) -> str:
    inline = None if request.data is None else from_records(request.data)
    dataset = describe(inline) if inline else store.datasets.find(request.dataset_id or "")
    if dataset is None:
        raise unknown_dataset()

    def load(names: Sequence[str]) -> Table:
        return inline or store.datasets.load(dataset, names)

    columns = analysis.check(request, dataset, load)
    return store.jobs.add(analysis.kind, request.model_dump(exclude={"data", "dataset_id"}), columns, dataset, inline)


def _job_of(result: Any) -> Any:
    return Job[result]


def _answer(job: Job[Any], status: int) -> Response:
    """The result goes out as it was stored. It was validated when it was made."""
    return Response(job.model_dump_json(), status, {"Location": f"/v1/jobs/{job.id}"}, "application/json")
