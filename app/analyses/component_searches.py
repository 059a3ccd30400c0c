"""POST /v1/component-searches."""

from pydantic import ConfigDict

from app.analyses.family_searches import Failed
from app.analyses.fits import EXAMPLE_ROWS, check_rows
from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import AnalysisRequest
from lssfit.errors import Plain
from lssfit.model.effort import likely_seconds
from lssfit.studies.component_search import BootstrapTest, ComponentSearchSpec, Counted, plan_counts, search_components


class ComponentSearchRequest(AnalysisRequest, ComponentSearchSpec):
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={
            "examples": [{"family": "NO", "formulas": {"mu": "bmi ~ 1"}, "components": [1, 2], "data": EXAMPLE_ROWS}]
        },
    )


class ComponentSearchResult(Plain):
    table: list[Counted]
    """By the number of components."""

    penalty: float
    failures: list[Failed]
    tests: list[BootstrapTest]
    components: int
    """Of the best by GAIC."""

    model_id: str


def check(request: ComponentSearchRequest, given: Given) -> Needs:
    plans = list(plan_counts(request, given.dataset.types, given.limits).values())
    check_rows(plans[0], given)
    return Needs(
        plans[0].columns, (1 + request.bootstrap) * sum(likely_seconds(own, given.dataset.rows) for own in plans)
    )


@analysis("component-searches", check=check)
def search_component_counts(request: ComponentSearchRequest, job: JobInputs) -> ComponentSearchResult:
    """Fit mixtures with a range of numbers of components, test them against each other, and store the best."""
    found = search_components(request, plan_counts(request, job.types, job.limits), job.table, job.cores, job.report)
    return ComponentSearchResult(
        table=found.table,
        penalty=found.penalty,
        failures=Failed.each(found.failures),
        tests=found.tests,
        components=len(found.best.spec.families),
        model_id=job.keep(found.best).model_id,
    )
