"""POST /v1/comparisons."""

from pydantic import ConfigDict, Field, field_validator

from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import JobRequest
from lssfit.model.effort import likely_seconds
from lssfit.model.fitted import plan_of
from lssfit.studies.comparison import MOST_MODELS, Comparison, ComparisonSpec, check_comparable, compare


class ComparisonRequest(JobRequest, ComparisonSpec):
    model_config = ConfigDict(
        strict=True, json_schema_extra={"examples": [{"model_ids": ["1" * 32, "2" * 32], "penalties": [2, 3.84]}]}
    )

    model_ids: list[str] = Field(min_length=2, max_length=MOST_MODELS)
    """Of models that were fitted to the same rows. The result names each by its id."""

    @field_validator("model_ids")
    @classmethod
    def _different(cls, ids: list[str]) -> list[str]:
        if len(set(ids)) < len(ids):
            raise ValueError("an id is given twice")
        return ids

    @property
    def uses_rows_of_models(self) -> bool:
        return self.non_nested


def check(request: ComparisonRequest, given: Given) -> Needs:
    columns = check_comparable(given.models, request)
    plans = [plan_of(own, given.dataset.types, given.limits) for own in given.models.values() if request.non_nested]
    return Needs(
        columns, len(plans) * (1 + request.bootstrap) * sum(likely_seconds(own, given.dataset.rows) for own in plans)
    )


@analysis("comparisons", check=check)
def compare_models(request: ComparisonRequest, job: JobInputs) -> Comparison:
    """Compare stored models by GAIC over a grid of penalties, by the likelihood ratio, and by the J and MJ tests."""
    return compare(job.given_models, request, (job.table, job.types), job.cores, job.limits, job.report)
