"""POST /v1/term-tests."""

from pydantic import ConfigDict

from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import JobRequest
from lssfit.model.effort import likely_seconds
from lssfit.model.estimators.planning import require_likelihood
from lssfit.model.fitted import plan_of, reunited
from lssfit.studies.term_tests import TermTests, drop_each_term


class TermTestRequest(JobRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"model_id": "1" * 32}]})

    model_id: str
    """Its dataset must still be stored."""

    @property
    def uses_rows_of_models(self) -> bool:
        return True


def check(request: TermTestRequest, given: Given) -> Needs:
    planned = plan_of(given.models[request.model_id], given.dataset.types, given.limits)
    require_likelihood(planned.spec, "A test of terms")
    terms = sum(len(own.terms) for own in planned.formulas.values())
    return Needs(planned.columns, (1 + terms) * likely_seconds(planned, given.dataset.rows))


@analysis("term-tests", check=check)
def test_terms(request: TermTestRequest, job: JobInputs) -> TermTests:
    """Test each term of a stored model, by refitting every parameter without it."""
    model = job.given_models[request.model_id]
    fitted = reunited(model, job.table, job.types, job.limits)
    return drop_each_term(fitted, plan_of(model, job.types, job.limits), job.types, job.cores, job.report)
