"""POST /v1/fits."""

import numpy as np
from pydantic import ConfigDict

from app.analyses.registry import JobInputs, Load, Needs, analysis
from app.schemas.datasets import Dataset
from app.schemas.jobs import AnalysisRequest
from app.schemas.models import FitResult
from lssfit.formula.syntax import Name
from lssfit.limits import Limits
from lssfit.model.fit import fit_plan
from lssfit.model.plan import Plan, plan
from lssfit.model.sample import select_rows
from lssfit.model.spec import ModelSpec

_QUICK_ROWS = 200_000  # The usual models take a second or two at most.
_EXAMPLE_BMI = (16.3, 15.2, 16.1, 14.9, 15.8, 16.9, 15.7, 17.6, 16.4, 19.1, 17.5, 20.6, 18.2, 21.9)


class FitRequest(AnalysisRequest, ModelSpec):
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={
            "examples": [
                {
                    "family": "GA",
                    "formulas": {"mu": "bmi ~ pb(age)", "sigma": "~ age"},
                    "data": [{"age": age, "bmi": bmi} for age, bmi in enumerate(_EXAMPLE_BMI, 2)],
                }
            ]
        },
    )

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec(**{name: getattr(self, name) for name in ModelSpec.model_fields})


def check(request: FitRequest, dataset: Dataset, load: Load, limits: Limits) -> Needs:
    planned = plan(request.spec, dataset.types, limits)
    if not _rows_are_surely_valid(planned, dataset):
        with np.errstate(all="ignore"):
            select_rows(planned, load(planned.columns))
    return Needs(planned.columns, "quick" if dataset.rows <= _QUICK_ROWS else "long")


def _rows_are_surely_valid(planned: Plan, dataset: Dataset) -> bool:
    """Whether the columns' summaries rule out a fault, so that the rows need not be read twice."""
    columns, support = {column.name: column for column in dataset.columns}, planned.family.support
    if any(columns[name].min is None for name in planned.numeric_columns):
        return False
    if any(columns[name].doubt for name in planned.undeclared_factors):
        return False
    if planned.spec.weights is not None and not (columns[planned.spec.weights].min or 0) > 0:
        return False
    if not isinstance(planned.response, Name):
        return False
    response = columns[planned.response.name]
    return support.contains(response.min) and support.contains(response.max) and response.whole >= support.whole


@analysis("fits", check=check)
def fit(request: FitRequest, job: JobInputs) -> FitResult:
    """Fit a model by maximum penalised likelihood, and store it."""
    return job.keep(fit_plan(plan(request.spec, job.types, job.limits), job.table, job.report))
