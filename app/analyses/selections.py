"""POST /v1/selections."""

from pydantic import ConfigDict

from app.analyses.fits import EXAMPLE_ROWS, check_rows
from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import AnalysisRequest
from app.schemas.models import FitResult
from lssfit.studies.selection import Choice, SelectionSpec, Step, plan_selection, select


class SelectionRequest(AnalysisRequest, SelectionSpec):
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={
            "examples": [
                {"family": "GA", "formulas": {"mu": "bmi ~ 1"}, "scope": {"mu": "~ pb(age)"}, "data": EXAMPLE_ROWS}
            ]
        },
    )


class SelectionResult(FitResult):
    formulas: dict[str, str]
    steps: list[Step]
    by_penalty: list[Choice]


def check(request: SelectionRequest, given: Given) -> Needs:
    planned = plan_selection(request, given.dataset.types, given.limits)
    check_rows(planned.everything, given)
    return Needs(planned.start.columns, planned.seconds(given.dataset.rows))


@analysis("selections", check=check)
def select_terms(request: SelectionRequest, job: JobInputs) -> SelectionResult:
    """Add and drop terms one at a time while that lowers the GAIC, and store the model that is reached."""
    found = select(plan_selection(request, job.types, job.limits), job.table, job.cores, job.report)
    kept = job.keep(found.model)
    return SelectionResult(**dict(kept), formulas=kept.spec.formulas, steps=found.steps, by_penalty=found.by_penalty)
