"""A model's diagnostics as users get them."""

from lssfit.diagnostics.checking import ranges_by
from lssfit.diagnostics.q_statistics import QStatistics, q_statistics
from lssfit.diagnostics.residuals import Residuals
from lssfit.diagnostics.verdict import Verdict, verdict
from lssfit.errors import Plain
from lssfit.model.checks import Coverage, PseudoR2, Shape
from lssfit.model.fitted import Fitted
from lssfit.model.stored import StoredModel


class ResidualSummary(Shape):
    filliben: float | None
    """The correlation of the sorted residuals with those of a normal sample."""


class WormSummary(Plain):
    outside: int
    """The residuals outside the pointwise 95% band. Neighbours move together, so over 5% of them is no test."""


class Diagnostics(Plain):
    verdict: Verdict
    residuals: ResidualSummary
    worm: WormSummary
    r2: PseudoR2
    coverage: list[Coverage]
    q_statistics: list[QStatistics]


def diagnostics(model: StoredModel) -> Diagnostics:
    checks = model.checked
    by_covariate = [q_statistics(model, own) for own in checks.by_covariate]
    return Diagnostics(
        verdict=verdict(model, by_covariate),
        residuals=ResidualSummary(**dict(checks.residuals), filliben=checks.filliben),
        worm=WormSummary(outside=checks.outside),
        r2=checks.r2,
        coverage=checks.coverage,
        q_statistics=by_covariate,
    )


def diagnostics_by(fitted: Fitted, column: str, ranges: int | None) -> Diagnostics:
    """With the Q-statistics of one column, which need not be in the model. The verdict takes that in too."""
    model, usual = fitted.model, diagnostics(fitted.model)
    own = q_statistics(model, ranges_by(fitted, Residuals.of(fitted), column, ranges))
    others = [other for other in usual.q_statistics if other.covariate != column]
    return usual.model_copy(update={"q_statistics": [own], "verdict": verdict(model, [own, *others])})
