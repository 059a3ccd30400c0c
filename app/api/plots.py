"""A model's plots, and its report page."""

from functools import partial
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from starlette.concurrency import run_in_threadpool

from app import views
from app.api.access import CurrentCaller
from app.api.conventions import problems
from app.api.diagnostics import NOT_ACCEPTABLE, RangeCount
from app.api.models import MISSING
from app.api.viewing import ROWS_GONE, Rows, Viewing, negotiated, other_formats
from app.schemas.diagnostics import PlotEntry
from app.schemas.problems import RefusalError
from app.store.jobs import Jobs
from lssfit.errors import SpecError
from lssfit.plots.bone_charts import plots_of_reference
from lssfit.plots.catalogue import plots_of
from lssfit.plots.chart import Chart, check_plot
from lssfit.plots.subject import Choices

Format = Annotated[views.PlotFormat | None, Query(description="In place of the `Accept` header.")]


def _format(asked: views.PlotFormat | None, request: Request) -> views.PlotFormat:
    return asked or negotiated(request.headers.get("accept"), get_args(views.PlotFormat))


def add_routes(router: APIRouter, viewing: Viewing, jobs: Jobs) -> None:
    get = partial(router.get, tags=["diagnostics"])

    @get("/v1/models/{model_id}/plots", responses=problems(MISSING))
    async def list_plots(model_id: str, caller: CurrentCaller) -> list[PlotEntry]:
        """The plots that can be drawn of a model. Some need its dataset."""
        if reference := await viewing.reference(caller, model_id):
            plots = plots_of_reference(reference)
        else:
            model, has_rows = await viewing.model(caller, model_id), await viewing.has_rows(caller, model_id)
            plots = {name: own.description for name, own in plots_of(model).items() if has_rows or not own.needs_rows}
        viewing.viewers.prepare()
        return [
            PlotEntry(name=name, url=f"/v1/models/{model_id}/plots/{name}", description=text)
            for name, text in plots.items()
        ]

    @get(
        "/v1/models/{model_id}/plots/{plot}",
        response_model=Chart,
        responses=problems({404: "There is no such model or plot."} | ROWS_GONE | NOT_ACCEPTABLE)
        | other_formats("svg", "png"),
    )
    async def get_plot(
        model_id: str,
        plot: str,
        request: Request,
        caller: CurrentCaller,
        format: Format = None,
        by: Annotated[
            str | None, Query(description="A column to split by or to draw along; or one term or group.")
        ] = None,
        ranges: RangeCount = None,
        centiles: Annotated[list[float] | None, Query(description="Percentages, such as 3 and 97.")] = None,
    ) -> Response:
        """A plot as SVG, as PNG, or as its numbers in JSON."""
        reference = await viewing.reference(caller, model_id)
        plots = {} if reference else plots_of(await viewing.model(caller, model_id))
        try:
            check_plot(plot, plots_of_reference(reference) if reference else plots)
        except SpecError as unknown:
            raise RefusalError(404, unknown.code, unknown.detail) from None
        kind = _format(format, request)
        if reference:
            return await viewing.run(caller, lambda: partial(views.reference_view, plot, by, kind, reference), kind)
        found = plots[plot]
        needed = found.needs_rows or (by is not None and found.splits_rows)
        rows: Rows = "needed" if needed else "used" if found.uses_rows else "unused"
        view = partial(views.plot_view, plot, Choices(by, ranges, tuple(centiles or ())), kind)
        return await viewing.answer(caller, model_id, view, kind, rows, by if found.splits_rows else None)

    @get(
        "/v1/jobs/{job_id}/plot",
        response_model=Chart,
        responses=problems(
            {404: "There is no such job.", 409: "It is no validation that has succeeded."} | NOT_ACCEPTABLE
        )
        | other_formats("svg", "png"),
    )
    async def plot_folds(job_id: str, request: Request, caller: CurrentCaller, format: Format = None) -> Response:
        """Violins of a validation's scores over its folds."""
        job = await run_in_threadpool(jobs.get, caller, job_id)
        if job.kind != "validations" or not (result := job.result):
            raise RefusalError(409, "no_plot", "Only a validation that has succeeded has a plot.")
        kind = _format(format, request)
        return await viewing.run(caller, lambda: partial(views.folds_view, result, kind), kind)

    @get("/v1/models/{model_id}/report", response_class=HTMLResponse, responses=problems(MISSING))
    async def get_report(model_id: str, caller: CurrentCaller) -> Response:
        """One printable page that needs no other file: the verdict, the model, its coefficients and its plots."""
        return await viewing.answer(caller, model_id, views.report_view, "html", "used")
