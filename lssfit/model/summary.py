"""What a fit reports."""

import math

from lssfit.errors import Notice, Plain


class Coefficient(Plain):
    name: str
    estimate: float
    """On the scale of the parameter's link, in the units of the data."""

    std_error: float | None
    """Null where the coefficient runs to a limit."""

    p_value: float | None
    """Two-sided, from Student's t on the residual degrees of freedom."""


class SmoothSummary(Plain):
    name: str
    df: float
    """Effective degrees of freedom, on top of those listed as coefficients."""

    sd: float | None = None
    """For `random()`, the standard deviation of the effects, on the scale of the link."""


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

    @property
    def size(self) -> float:
        """BIC's n."""
        return math.exp(min((self.bic - self.deviance) / self.df, 700)) if self.df > 0 else self.n

    def __str__(self) -> str:
        lines = [
            f"{self.family} on {self.n:,} rows: deviance {self.deviance:.2f}, df {self.df:.2f},"
            f" AIC {self.aic:.2f}, BIC {self.bic:.2f}"
        ]
        for parameter, coefficients in self.coefficients.items():
            for coefficient in coefficients:
                error = "" if coefficient.std_error is None else f" ± {coefficient.std_error:.3g}"
                lines.append(f"{parameter:<6}{coefficient.name:<28} {coefficient.estimate:.6g}{error}")
            for smooth in self.smooths[parameter]:
                spread = "" if smooth.sd is None else f", sd {smooth.sd:.4g}"
                lines.append(f"{parameter:<6}{smooth.name:<28} df {smooth.df:.2f}{spread}")
        return "\n".join(lines + [f"warning: {warning.message}" for warning in self.warnings])
