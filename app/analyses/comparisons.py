"""POST /v1/comparisons."""

from pydantic import ConfigDict, Field, field_validator

from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import JobRequest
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


def check(request: ComparisonRequest, given: Given) -> Needs:
    check_comparable(given.models)
    return Needs([], 0)


@analysis("comparisons", check=check)
def compare_models(request: ComparisonRequest, job: JobInputs) -> Comparison:
    """Compare stored models by GAIC over a grid of penalties, and by the likelihood ratio where they are nested."""
    return compare(job.given_models, request.penalties)
