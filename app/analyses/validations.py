"""POST /v1/validations."""

from pydantic import ConfigDict, JsonValue

from app.analyses.fits import EXAMPLE_ROWS
from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import AnalysisRequest
from lssfit.studies.validation.planning import plan_validation
from lssfit.studies.validation.run import prepare, validate
from lssfit.studies.validation.spec import Validation, ValidationSpec

_CHECKED_ROWS = 200_000  # over all candidates; with more, the job does the checking
_CANDIDATES: list[JsonValue] = [
    {"name": own, "model": {"family": own, "formulas": {"mu": "bmi ~ age"}}} for own in ("NO", "GA")
]


class ValidationRequest(AnalysisRequest, ValidationSpec):
    model_config = ConfigDict(
        strict=True, json_schema_extra={"examples": [{"candidates": _CANDIDATES, "data": EXAMPLE_ROWS}]}
    )

    test_dataset_id: str | None = None
    """A stored dataset to score, in place of folds."""


def check(request: ValidationRequest, given: Given) -> Needs:
    planned = plan_validation(request, given.dataset.types, given.test_types, given.limits)
    if given.test_types is None and given.dataset.rows * len(planned.plans) <= _CHECKED_ROWS:
        prepare(planned, given.load(planned.columns), None)
    return Needs(planned.columns, planned.seconds(given.dataset.rows))


@analysis("validations", check=check)
def validate_candidates(request: ValidationRequest, job: JobInputs) -> Validation:
    """Score models and machine-learning methods on rows that they were not fitted to."""
    test = job.test_table
    return validate(
        plan_validation(request, job.types, test.types if test else None, job.limits),
        job.table,
        test,
        job.cores,
        job.report,
    )
