"""The file that a scoring made."""

from functools import partial
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api.access import CurrentCaller
from app.api.conventions import AUDITED_AS, problems
from app.api.viewing import Viewing, negotiated, other_formats, showing_rows
from app.store import Store
from app.views import scores_as_csv

ScoresFormat = Literal["csv", "parquet"]
_PROBLEMS = {
    404: "There is no such job.",
    406: "The `Accept` header allows neither format.",
    409: "The job is not a scoring that has succeeded.",
    410: "The scores were erased with their dataset.",
}


def add_routes(router: APIRouter, store: Store, viewing: Viewing) -> None:
    @router.get(
        "/v1/jobs/{job_id}/scores",
        tags=["jobs"],
        response_class=Response,
        responses=problems(_PROBLEMS) | other_formats(*get_args(ScoresFormat)),
        openapi_extra={AUDITED_AS: "exported"},
    )
    async def download_scores(
        job_id: str,
        request: Request,
        caller: CurrentCaller,
        format: Annotated[ScoresFormat | None, Query(description="In place of the `Accept` header.")] = None,
    ) -> Response:
        """Download what `POST /v1/scorings` made, as CSV or Parquet."""
        kind = format or negotiated(request.headers.get("accept"), get_args(ScoresFormat))
        if kind == "csv":
            answer = await viewing.run(caller, lambda: partial(scores_as_csv, store.scores.file(caller, job_id)), kind)
        else:
            async with request.app.state.turns.take(caller):
                answer = showing_rows(await run_in_threadpool(store.scores.file, caller, job_id), kind)
        answer.headers["Content-Disposition"] = f'attachment; filename="scores-{job_id}.{kind}"'
        return answer
