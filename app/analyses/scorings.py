"""POST /v1/scorings."""

from pydantic import ConfigDict

from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import JobRequest
from app.schemas.predictions import PredictionOptions
from app.schemas.problems import Problem, engine_problem
from lssfit.errors import Plain, SpecError, quoted, suggestion
from lssfit.model.predict import Scorer
from lssfit.numerics.threads import using_cores
from lssfit.tables.writing import write_file

_SECONDS_A_VALUE = 1e-6


class ScoringRequest(PredictionOptions, JobRequest):
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={"examples": [{"model_id": "1" * 32, "dataset_id": "0" * 32, "quantiles": [0.03, 0.97]}]},
    )

    model_id: str
    dataset_id: str

    keep: list[str] | None = None
    """The dataset's columns to put before the answers. Left out: all."""


class ScoringResult(Plain):
    """The scores are at `GET /v1/jobs/{id}/scores`."""

    rows: int
    rows_failed: int
    """How many could not be scored. Each has its reason in the file's column `error`."""

    first_error: Problem | None
    columns: list[str]


def check(request: ScoringRequest, given: Given) -> Needs:
    model, types, asked = given.models[request.model_id], given.dataset.types, request.asked
    kept = list(types) if request.keep is None else request.keep
    for name in (*model.fixed_covariates, *kept):
        if name not in types:
            raise SpecError("unknown_column", f"The data have no column {quoted(name)}. {suggestion(name, types)}")
    if asked.staging:
        asked.staging.position(len(model.summary.components or ()))
    columns = [name for name in dict.fromkeys([*Scorer(model).columns, *kept]) if name in types]
    values = (len(columns) + len(asked.quantiles) + len(asked.cdf_at)) * (10 if asked.confidence else 1)
    return Needs(columns, _SECONDS_A_VALUE * given.dataset.rows * values)


@analysis("scorings", check=check)
def score_dataset(request: ScoringRequest, job: JobInputs) -> ScoringResult:
    """Score every row of a stored dataset, into a file to download."""
    scorer = Scorer(job.given_models[request.model_id])
    with using_cores(job.cores):
        predictions = scorer.score(job.table.with_only(scorer.columns), request.asked, report=job.report)
    scores = predictions.to_arrow(job.table.with_only(job.types if request.keep is None else request.keep))
    job.scores, errors = write_file(scores, "parquet"), predictions.errors
    return ScoringResult(
        rows=job.table.rows,
        rows_failed=len(errors),
        first_error=engine_problem(errors[min(errors)]) if errors else None,
        columns=scores.column_names,
    )
