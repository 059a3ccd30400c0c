"""Link functions. `inverse` takes jets, so no link states a derivative."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from lssfit.numerics.arrays import Number
from lssfit.numerics.jets import Jet
from lssfit.numerics.special import logistic, normal_cdf

# A shape that has run to its limit in some rows must not overflow there. Nothing changes beyond this point.
_SATURATION = 30.0


@dataclass(frozen=True)
class Link:
    name: str
    apply: Callable[[Number], Number]
    inverse: Callable[[Number], Number]
    has_units: bool = False  # Whether a step of 1 in the predictor means something else in other units.


def saturated(eta: Number) -> Number:
    value = eta.value if isinstance(eta, Jet) else eta
    if np.abs(value).max(initial=0) < _SATURATION:
        return eta
    clipped = np.clip(value, -_SATURATION, _SATURATION)
    return eta.chain(clipped, 1.0 * (clipped == value), 0.0) if isinstance(eta, Jet) else clipped


IDENTITY = Link("identity", lambda x: x, lambda eta: eta, has_units=True)
LOG = Link("log", np.log, np.exp)
LOGIT = Link("logit", lambda p: np.log(p) - np.log1p(-p), logistic)
PROBIT = Link("probit", special.ndtri, normal_cdf)
CLOGLOG = Link("cloglog", lambda p: np.log(-np.log1p(-p)), lambda eta: -np.expm1(-np.exp(eta)))
CAUCHIT = Link("cauchit", lambda p: np.tan(np.pi * (p - 0.5)), lambda eta: 0.5 + np.arctan(eta) / np.pi)
INVERSE = Link("inverse", lambda x: 1 / x, lambda eta: 1 / eta, has_units=True)
INVERSE_SQUARE = Link("1/mu^2", lambda x: x**-2.0, lambda eta: eta**-0.5, has_units=True)
# By way of the logarithm, so that a negative predictor is invalid and not a second solution.
SQRT = Link("sqrt", np.sqrt, lambda eta: np.exp(2 * np.log(eta)), has_units=True)
LOG_ABOVE_2 = Link("logshiftto2", lambda x: np.log(x - 2), lambda eta: 2 + np.exp(eta))

LINKS = {
    link.name: link
    for link in (IDENTITY, LOG, LOGIT, PROBIT, CLOGLOG, CAUCHIT, INVERSE, INVERSE_SQUARE, SQRT, LOG_ABOVE_2)
}


def interval_link(lower: float, upper: float) -> Link:
    """Takes an interval to the whole line."""
    if np.isfinite(lower) and np.isfinite(upper):
        return Link(
            "", lambda x: np.log(x - lower) - np.log(upper - x), lambda t: lower + (upper - lower) * logistic(t)
        )
    if np.isfinite(lower):
        return Link("", lambda x: np.log(x - lower), lambda t: lower + np.exp(t))
    if np.isfinite(upper):
        return Link("", lambda x: -np.log(upper - x), lambda t: upper - np.exp(-t))
    return IDENTITY
