"""POST /v1/peak-bmd."""

from pydantic import ConfigDict

from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import AnalysisRequest
from app.schemas.models import PeakResult
from lssfit.bone.peak import check_spec, divided, estimate_peaks
from lssfit.bone.reference import PeakSpec

_CHECKED_ROWS = 100_000  # With more, the job does the checking.
_SECONDS_A_ROW = 1e-6


class PeakRequest(AnalysisRequest, PeakSpec):
    model_config = ConfigDict(
        strict=True,
        json_schema_extra={"examples": [{"column": "bmd", "data": [{"bmd": own} for own in (0.97, 1.07, 1.08, 1.14)]}]},
    )

    @property
    def spec(self) -> PeakSpec:
        return PeakSpec(**{name: getattr(self, name) for name in PeakSpec.model_fields})


def check(request: PeakRequest, given: Given) -> Needs:
    check_spec(request, given.dataset.types)
    if given.dataset.rows <= _CHECKED_ROWS:
        divided(request, given.load(request.columns))
    return Needs(request.columns, _SECONDS_A_ROW * given.dataset.rows)


@analysis("peak-bmd", check=check)
def estimate_peak_bmd(request: PeakRequest, job: JobInputs) -> PeakResult:
    """Estimate peak bone mineral density for each group, and store a reference for T-scores."""
    return job.keep_reference(estimate_peaks(request.spec, job.table, job.report))
