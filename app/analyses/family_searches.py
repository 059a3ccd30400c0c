"""POST /v1/family-searches."""

from pydantic import ConfigDict

from app.analyses.fits import EXAMPLE_ROWS
from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import AnalysisRequest
from app.schemas.problems import Problem, engine_problem
from lssfit.errors import LssfitError, Plain
from lssfit.model.effort import likely_seconds
from lssfit.studies.candidates import SearchSpec, comparable, plan_candidates
from lssfit.studies.family_search import Ranked, rank_families

_CHECKED_ROWS = 2_000_000  # over all families; with more, the job does the checking


class FamilySearchRequest(AnalysisRequest, SearchSpec):
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={
            "examples": [{"families": ["NO", "GA", "LOGNO"], "formulas": {"mu": "bmi ~ age"}, "data": EXAMPLE_ROWS}]
        },
    )


class Failed(Plain):
    name: str
    error: Problem

    @classmethod
    def each(cls, errors: dict[str, LssfitError]) -> list[Failed]:
        return [cls(name=name, error=engine_problem(error)) for name, error in errors.items()]


class FamilySearchResult(Plain):
    ranking: list[Ranked]
    """Best first."""

    failures: list[Failed]
    """Those that could not be fitted, and with the code `not_comparable`, those that were left out."""

    model_id: str
    """Of the best."""

    n: int
    """The rows used, which are the same for every family."""


def check(request: FamilySearchRequest, given: Given) -> Needs:
    dataset = given.dataset
    candidates = plan_candidates(request, dataset.types, given.limits)
    if dataset.rows * len(candidates.plans) <= _CHECKED_ROWS:
        candidates = comparable(candidates, given.load(candidates.columns))
    return Needs(candidates.columns, sum(likely_seconds(own, dataset.rows) for own in candidates.plans.values()))


@analysis("family-searches", check=check)
def search_families(request: FamilySearchRequest, job: JobInputs) -> FamilySearchResult:
    """Fit many families to the same rows, rank them, and store the best."""
    ranking = rank_families(plan_candidates(request, job.types, job.limits), job.table, job.cores, job.report)
    return FamilySearchResult(
        ranking=ranking.ranked,
        failures=Failed.each(ranking.failures),
        model_id=job.keep(ranking.best).model_id,
        n=ranking.best.summary.n,
    )
