"""/v1/jobs."""

import functools
import operator
from typing import Any

from fastapi import APIRouter, Response

from app.analyses import ANALYSES
from app.api.access import CurrentCaller
from app.api.conventions import Cursor, Limit, problems
from app.api.waiting import Prefer, Waiters, seconds_to_wait
from app.schemas.jobs import Job, JobState, Status
from app.schemas.pages import Page
from app.store import Store

_MISSING = {404: "There is no such job."}


def add_routes(router: APIRouter, store: Store, waiters: Waiters) -> None:
    any_job = job_of(functools.reduce(operator.or_, [analysis.result for analysis in ANALYSES.values()]))

    @router.get("/v1/jobs", tags=["jobs"])
    def list_jobs(
        caller: CurrentCaller, limit: Limit = 50, cursor: Cursor = None, status: Status | None = None
    ) -> Page[JobState]:
        """List jobs, without their results."""
        return store.jobs.page(caller, limit, cursor, status)

    @router.get("/v1/jobs/{job_id}", tags=["jobs"], response_model=any_job, responses=problems(_MISSING))
    async def get_job(job_id: str, caller: CurrentCaller, prefer: Prefer = None) -> Response:
        """Poll a job."""
        return job_response(await waiters.job(caller, job_id, seconds_to_wait(prefer)))

    @router.post(
        "/v1/jobs/{job_id}/cancel",
        tags=["jobs"],
        response_model=any_job,
        responses=problems({**_MISSING, 409: "The job has already succeeded or failed."}),
    )
    def cancel_job(job_id: str, caller: CurrentCaller) -> Response:
        """Cancel a job, and stop its computation."""
        store.jobs.cancel(caller, job_id)
        return job_response(store.jobs.get(caller, job_id))

    @router.delete("/v1/jobs/{job_id}", status_code=204, tags=["jobs"], responses=problems(_MISSING))
    def delete_job(job_id: str, caller: CurrentCaller) -> None:
        """Delete a job, and stop it if it is running. A model that it stored stays."""
        store.jobs.delete(caller, job_id)


def job_of(result: Any) -> Any:
    return Job[result]


def job_response(job: Job[Any], status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """The result goes out as it was stored. It was validated when it was made."""
    return Response(job.model_dump_json(), status, headers, "application/json")
