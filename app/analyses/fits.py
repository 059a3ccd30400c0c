"""POST /v1/fits."""

from pydantic import ConfigDict, JsonValue

from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.datasets import Dataset
from app.schemas.jobs import AnalysisRequest
from app.schemas.models import FitResult
from lssfit.diagnostics.checking import fit_and_check
from lssfit.formula.syntax import Name
from lssfit.model.effort import likely_seconds
from lssfit.model.plan import Plan, plan
from lssfit.model.sample import select_rows
from lssfit.model.spec import ModelSpec

_EXAMPLE_BMI = (16.3, 15.2, 16.1, 14.9, 15.8, 16.9, 15.7, 17.6, 16.4, 19.1, 17.5, 20.6, 18.2, 21.9)
EXAMPLE_ROWS: list[JsonValue] = [{"age": age, "bmi": bmi} for age, bmi in enumerate(_EXAMPLE_BMI, 2)]


class FitRequest(AnalysisRequest, ModelSpec):
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={
            "examples": [
                {
                    "family": "GA",
                    "formulas": {"mu": "bmi ~ pb(age)", "sigma": "~ age"},
                    "data": EXAMPLE_ROWS,
                }
            ]
        },
    )

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec(**{name: getattr(self, name) for name in ModelSpec.model_fields})


def check(request: FitRequest, given: Given) -> Needs:
    planned = plan(request.spec, given.dataset.types, given.limits)
    check_rows(planned, given)
    return Needs(planned.columns, likely_seconds(planned, given.dataset.rows))


def check_rows(planned: Plan, given: Given) -> None:
    if not _rows_are_surely_valid(planned, given.dataset):
        select_rows(planned, given.load(planned.columns))


def _rows_are_surely_valid(planned: Plan, dataset: Dataset) -> bool:
    """Whether the columns' summaries rule out a fault, so that the rows need not be read twice."""
    columns, support = {column.name: column for column in dataset.columns}, planned.response.law.support
    if any(columns[name].min is None for name in planned.numeric_columns):
        return False
    if any(columns[name].doubt for name in planned.undeclared_factors):
        return False
    if planned.spec.weights is not None and not (columns[planned.spec.weights].min or 0) > 0:
        return False
    node, spec = planned.response.node, planned.spec
    if not isinstance(node, Name) or planned.response.side_columns or spec.response_range or spec.squeeze:
        return False
    response = columns[node.name]
    if response.min is None or planned.family.law.has_trials:
        return False
    return support.contains(response.min) and support.contains(response.max) and response.whole >= support.whole


@analysis("fits", check=check)
def fit(request: FitRequest, job: JobInputs) -> FitResult:
    """Fit a model by maximum penalised likelihood, and store it."""
    return job.keep(fit_and_check(plan(request.spec, job.types, job.limits), job.table, job.cores, job.report))
