"""POST /v1/centile-charts."""

from urllib.parse import urlencode

from pydantic import ConfigDict, JsonValue

from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import AnalysisRequest
from lssfit.diagnostics.findings import diagnostics
from lssfit.diagnostics.verdict import Verdict
from lssfit.errors import Notice, Plain
from lssfit.model.centile_table import CentileTable
from lssfit.model.checks import Coverage
from lssfit.model.effort import likely_seconds
from lssfit.plots.catalogue import chart
from lssfit.plots.chart import Chart
from lssfit.plots.subject import Choices, Subject
from lssfit.studies.centile_charts import FITS, Charted, ChartSpec, Tried, groups_of, make_charts, usual_plan

_CHECKED_ROWS = 100_000  # With more, the job does the checking.
_EXAMPLE: list[JsonValue] = [{"age": 2 + k / 4, "bmi": round(15 + k / 12 + (k * 7 % 11) / 4, 1)} for k in range(60)]


class ChartRequest(AnalysisRequest, ChartSpec):
    model_config = ConfigDict(
        strict=True, json_schema_extra={"examples": [{"response": "bmi", "age": "age", "data": _EXAMPLE}]}
    )


class GroupChart(Plain):
    by: dict[str, str]
    model_id: str
    n: int
    family: str
    power: float
    tried: list[Tried]
    """The best first."""

    table: CentileTable
    coverage: list[Coverage]
    verdict: Verdict
    chart: Chart
    """The curves' numbers. They outlive the dataset, so the rows are not among them."""

    chart_url: str
    """The picture, with the rows."""

    warnings: list[Notice]


class ChartResult(Plain):
    model_id: str | None
    """That of the one chart, if there is no `by`."""

    charts: list[GroupChart]
    warnings: list[Notice]


def check(request: ChartRequest, given: Given) -> Needs:
    planned = usual_plan(request, given.dataset.types, given.limits)
    if given.dataset.rows <= _CHECKED_ROWS:
        groups_of(request, given.load(request.columns), given.limits)
    return Needs(request.columns, FITS * likely_seconds(planned, given.dataset.rows))


@analysis("centile-charts", check=check)
def make_centile_charts(request: ChartRequest, job: JobInputs) -> ChartResult:
    """Choose a power of age and a Box-Cox family for each group, and give its model, table, chart and coverage."""
    found, warnings = make_charts(request, job.table, job.cores, job.limits, job.report)
    charts = [_described(own, job.keep(own.model).model_id, request.centiles) for own in found]
    return ChartResult(model_id=None if request.by else charts[0].model_id, charts=charts, warnings=warnings)


def _described(own: Charted, model_id: str, centiles: list[float]) -> GroupChart:
    return GroupChart(
        by=own.by,
        model_id=model_id,
        n=own.model.summary.n,
        family=own.tried[0].family,
        power=own.tried[0].power,
        tried=own.tried,
        table=own.table,
        coverage=own.coverage,
        verdict=diagnostics(own.model).verdict,
        chart=chart("centiles", Subject(own.model, None), Choices(centiles=tuple(centiles))),
        chart_url=f"/v1/models/{model_id}/plots/centiles?{urlencode({'centiles': centiles}, doseq=True)}",
        warnings=own.model.summary.warnings,
    )
