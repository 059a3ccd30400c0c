"""What a fit reports."""

import math
from collections.abc import Iterator

from lssfit.errors import Notice, Plain
from lssfit.model.estimator_spec import EstimatorReport


class Coefficient(Plain):
    name: str
    estimate: float
    """On the scale of the parameter's link, in the units of the data."""

    std_error: float | None
    """Null where the coefficient runs to a limit, was selected, or comes from an estimator that has none."""

    p_value: float | None
    """Two-sided, from Student's t on the residual degrees of freedom."""


class SmoothSummary(Plain):
    name: str
    df: float
    """Effective degrees of freedom, on top of those listed as coefficients."""

    sd: float | None = None
    """For `random()`, the standard deviation of the effects, on the scale of the link."""

    pivot: float | None = None
    """For random slopes, the value of their variable at which they add nothing."""


class Component(Plain):
    family: str
    weight: float
    """The average over the rows, or over the groups."""

    weight_std_error: float | None
    coefficients: dict[str, list[Coefficient]]
    """Its own. The shared ones are in the result's."""

    smooths: dict[str, list[SmoothSummary]]
    contrasts: dict[str, list[Coefficient]]
    """Its own coefficients less the first component's, if that has the same family."""

    mixing: list[Coefficient]
    """Of its log odds against the first component."""


class Summary(Plain):
    family: str
    converged: bool
    """Always true: a fit that does not converge is an error."""

    iterations: int
    n: int
    """The rows used."""

    n_dropped: int
    """The rows left out, for a missing value or a weight of 0."""

    deviance: float
    """−2 × the log-likelihood, with every constant and no penalty."""

    df: float
    """The total effective degrees of freedom."""

    aic: float
    bic: float
    warnings: list[Notice]
    coefficients: dict[str, list[Coefficient]]
    smooths: dict[str, list[SmoothSummary]]
    components: list[Component] | None = None
    """Of a mixture, by their average fitted median, lowest first."""

    estimator: EstimatorReport | None = None
    """What an `estimator` chose and found."""

    @property
    def size(self) -> float:
        """BIC's n."""
        return math.exp(min((self.bic - self.deviance) / self.df, 700)) if self.df > 0 else self.n

    def __str__(self) -> str:
        lines = [
            f"{self.family} on {self.n:,} rows: deviance {self.deviance:.2f}, df {self.df:.2f},"
            f" AIC {self.aic:.2f}, BIC {self.bic:.2f}"
        ]
        lines += self.estimator.lines if self.estimator else []
        shown = {
            name: [own for own in each if own.estimate or not self.estimator]
            for name, each in self.coefficients.items()
        }
        lines += _lines(shown, self.smooths)
        for number, own in enumerate(self.components or (), 1):
            lines.append(f"component {number}: {own.family}, weight {own.weight:.4g}")
            lines += _lines(own.coefficients | {"weight": own.mixing * (len(own.mixing) > 1)}, own.smooths)
        return "\n".join(lines + [f"warning: {warning.message}" for warning in self.warnings])


def _lines(coefficients: dict[str, list[Coefficient]], smooths: dict[str, list[SmoothSummary]]) -> Iterator[str]:
    for parameter, own in coefficients.items():
        for coefficient in own:
            error = "" if coefficient.std_error is None else f" ± {coefficient.std_error:.3g}"
            yield f"{parameter:<5} {coefficient.name:<28} {coefficient.estimate:.6g}{error}"
        for smooth in smooths.get(parameter, ()):
            spread = "" if smooth.sd is None else f", sd {smooth.sd:.4g}"
            yield f"{parameter:<5} {smooth.name:<28} df {smooth.df:.2f}{spread}"
