"""A model's diagnostics, as numbers."""

from functools import partial
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from app import views
from app.api.access import CurrentCaller
from app.api.conventions import problems
from app.api.models import MISSING
from app.api.viewing import ROWS_GONE, Viewing, negotiated, other_formats
from app.schemas.diagnostics import FittedPage
from lssfit.diagnostics.covariance import Covariance
from lssfit.diagnostics.effects import Effects
from lssfit.diagnostics.findings import Diagnostics, diagnostics
from lssfit.errors import SpecError
from lssfit.plots.subject import MOST_RANGES

NOT_ACCEPTABLE = {406: "It has no format that `Accept` allows."}
RangeCount = Annotated[int | None, Query(ge=2, le=MOST_RANGES, description="Into how many a numeric `by` is split.")]
_USUAL_ROWS, _MOST_ROWS = 1_000, 100_000


def add_routes(router: APIRouter, viewing: Viewing) -> None:
    get = partial(router.get, tags=["diagnostics"])

    @get("/v1/models/{model_id}/diagnostics", response_model=Diagnostics, responses=problems(MISSING | ROWS_GONE))
    async def get_diagnostics(
        model_id: str,
        caller: CurrentCaller,
        by: Annotated[str | None, Query(description="Any column of the dataset, for the Q-statistics.")] = None,
        ranges: RangeCount = None,
    ) -> Response | Diagnostics:
        """The verdict, the residuals' summary, pseudo-R², centile coverage and Q-statistics."""
        if by is None:
            return diagnostics(await viewing.model(caller, model_id))
        return await viewing.answer(caller, model_id, partial(views.diagnostics_view, by, ranges), "json", "needed", by)

    @get(
        "/v1/models/{model_id}/fitted",
        response_model=FittedPage,
        responses=problems(MISSING | ROWS_GONE | NOT_ACCEPTABLE) | other_formats("csv", "parquet"),
    )
    async def get_fitted(
        model_id: str,
        request: Request,
        caller: CurrentCaller,
        format: Annotated[views.TableFormat | None, Query(description="In place of the `Accept` header.")] = None,
        limit: Annotated[int | None, Query(ge=1, lt=2**31, description="Left out: 1,000 in JSON, or all.")] = None,
        cursor: Annotated[int, Query(ge=0, lt=2**31, description="The number of the last row already had.")] = 0,
    ) -> Response:
        """Each row's fitted parameters and normalised quantile residual, as JSON pages, CSV or Parquet."""
        kind: views.TableFormat = format or negotiated(request.headers.get("accept"), get_args(views.TableFormat))
        if kind == "json" and (limit := limit or _USUAL_ROWS) > _MOST_ROWS:
            raise SpecError(
                "too_many_rows", f"A page has {_MOST_ROWS:,} rows at most. For more, ask for CSV or Parquet."
            )
        answer = await viewing.answer(caller, model_id, partial(views.fitted_view, kind, cursor, limit), kind, "needed")
        if kind != "json":
            answer.headers["Content-Disposition"] = f'attachment; filename="fitted-{model_id}.{kind}"'
        return answer

    @get("/v1/models/{model_id}/effects", response_model=Effects, responses=problems(MISSING))
    async def get_effects(
        model_id: str, caller: CurrentCaller, level: Annotated[float, Query(gt=0, lt=1)] = 0.95
    ) -> Response:
        """Each term's effect with a pointwise band, and the random effects with their standard errors."""
        return await viewing.answer(caller, model_id, partial(views.effects_view, level), "json", "unused")

    @get("/v1/models/{model_id}/covariance", response_model=Covariance, responses=problems(MISSING))
    async def get_covariance(model_id: str, caller: CurrentCaller) -> Response:
        """The joint covariance of the coefficients of all parameters."""
        return await viewing.answer(caller, model_id, views.covariance_view, "json", "unused")
