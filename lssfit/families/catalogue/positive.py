"""Families on the positive numbers."""

from dataclasses import replace

import numpy as np

from lssfit.families.asymmetric import GumbelOfMinima, Hyperbolic, LogGamma, LogitBeta, LogLomax
from lssfit.families.box_cox import BoxCox
from lssfit.families.catalogue.parameters import (
    LEVEL,
    REAL,
    SCALE,
    alias,
    edge,
    extra_probability,
    family,
    shape,
    towards,
)
from lssfit.families.domains import POSITIVE
from lssfit.families.family import Family, Parameter
from lssfit.families.inflation import Inflated
from lssfit.families.law import Law
from lssfit.families.links import LOG
from lssfit.families.location_scale import LocationScale
from lssfit.families.positive import Gamma, InverseGaussian, Pareto, ScaledPareto
from lssfit.families.reparameterised import Change, OnLogScale, Reparameterised
from lssfit.families.symmetric import Normal, PowerExponential, Student
from lssfit.numerics.arrays import Number
from lssfit.numerics.special import log_gamma

_ONE = np.float64(1)


def _power(standard: Law, forward: Change, backward: Change | None = None, like: Law | None = None) -> Law:
    """A scale times exp(spread × a standard variable). Without `backward`, `forward` is its own inverse."""
    return Reparameterised(LocationScale(standard, POSITIVE), forward, backward or forward, like)


def _weibull_with_mean(mu: Number, sigma: Number) -> tuple[Number, ...]:
    return mu * np.exp(-log_gamma(1 + 1 / sigma)), 1 / sigma


def _inverse_gaussian_with_mean(mu: Number, sigma: Number, nu: Number) -> tuple[Number, ...]:
    x = 1 / sigma**2
    return mu * np.exp(-Hyperbolic().log_mgf(1, nu, x)), _ONE, nu, x


def _lomax(power: Change) -> Law:
    """`power` takes sigma to the tail's power, and is its own inverse."""
    return _power(
        LogLomax(), lambda mu, sigma: (mu, _ONE, *power(sigma)), lambda mu, _: (3 * mu, *power(4.0)), like=Gamma()
    )


def _box_cox(suffix: str, mu: Parameter) -> list[Family]:
    half = edge(100, "a power of a half distribution, in which mu is not the median; consider GA")
    uniform = edge(1e3, "a power of a uniform distribution, with no tails; consider fixing tau", rival_from=3)
    shared = (mu, replace(SCALE, limits=(half,)), REAL)
    return [
        family(f"BCCG{suffix}", "Box-Cox normal (LMS)", BoxCox(Normal()), *shared),
        family(f"BCT{suffix}", "Box-Cox t", BoxCox(Student()), *shared, shape(towards(1e4, f"BCCG{suffix}"))),
        family(f"BCPE{suffix}", "Box-Cox power exponential", BoxCox(PowerExponential()), *shared, shape(uniform)),
    ]


_LOG_NORMAL = LocationScale(Normal(), POSITIVE)
_LOGNO = OnLogScale(
    _LOG_NORMAL, lambda mu, sigma: (np.exp(mu), sigma), lambda mu, sigma: (np.log(mu), sigma), mu_link=LOG
)
_EXP = Reparameterised(Gamma(), lambda mu: (mu, _ONE), lambda mu, _: (mu,))
_GAF = Reparameterised(
    Gamma(), lambda mu, sigma, nu: (mu, sigma * np.exp((0.5 * nu - 1) * np.log(mu))), lambda mu, sigma: (mu, sigma, 2.0)
)
_IGAMMA = _power(
    LogGamma(),
    lambda mu, sigma: (mu * (1 + sigma**2), sigma, -sigma),
    lambda mu, sigma: (mu / (1 + sigma**2), sigma),
    _LOG_NORMAL,
)
_GG = _power(LogGamma(), lambda mu, sigma, nu: (mu, sigma, sigma * nu), lambda mu, sigma, q: (mu, sigma, q / sigma))
_GIG = _power(Hyperbolic(), _inverse_gaussian_with_mean, lambda mu, sigma: (mu, sigma, 0.0), Gamma())
_GB2 = _power(LogitBeta(), lambda mu, sigma, nu, tau: (mu, 1 / sigma, nu, tau))
_WEI = _power(GumbelOfMinima(), lambda mu, sigma: (mu, 1 / sigma))
_WEI2 = _power(
    GumbelOfMinima(),
    lambda mu, sigma: (np.exp(-np.log(mu) / sigma), 1 / sigma),
    lambda scale, spread: (scale ** (-1 / spread), 1 / spread),
)
_WEI3 = _power(
    GumbelOfMinima(), _weibull_with_mean, lambda scale, spread: (scale * np.exp(log_gamma(1 + spread)), 1 / spread)
)
_PARETO2O = family("PARETO2o", "Lomax with power σ", _lomax(lambda sigma: (sigma,)), SCALE, shape(towards(1e6, "EXP")))

FAMILIES = (
    family("EXP", "exponential", _EXP, SCALE),
    family("GA", "gamma with variance σ²μ²", Gamma(), SCALE, SCALE),
    family("GAF", "gamma with variance σ²μ^ν", _GAF, SCALE, SCALE, REAL),
    family("IG", "inverse Gaussian with variance σ²μ³", InverseGaussian(), SCALE, SCALE),
    family("IGAMMA", "inverse gamma with mode mu", _IGAMMA, SCALE, SCALE),
    family("LOGNO", "log-normal; mu and sigma are those of log y", _LOGNO, REAL, SCALE),
    family("LOGNO2", "log-normal with median mu", _LOG_NORMAL, SCALE, SCALE),
    family("WEI", "Weibull with scale mu", _WEI, SCALE, SCALE),
    family("WEI2", "Weibull with cumulative hazard μy^σ", _WEI2, SCALE, SCALE),
    family("WEI3", "Weibull with mean mu", _WEI3, SCALE, SCALE),
    family("GG", "generalised gamma", _GG, SCALE, SCALE, REAL),
    family("GIG", "generalised inverse Gaussian with mean mu", _GIG, SCALE, shape(towards(1e5)), REAL),
    family("GB2", "generalised beta of the second kind", _GB2, SCALE, shape(), shape(), shape(), searches=2),
    *_box_cox("", LEVEL),
    *_box_cox("o", SCALE),
    family("PARETO", "Pareto above 1, with power mu", Pareto(1), SCALE),
    family("PARETO1", "Lomax with scale 1 and power mu", Pareto(0), SCALE),
    family("PARETO1o", "Pareto above mu, with power sigma", ScaledPareto(), replace(SCALE, estimated=False), SCALE),
    family("PARETO2", "Lomax with power 1/σ", _lomax(lambda sigma: (1 / sigma,)), SCALE, shape(towards(1e-6, "EXP"))),
    _PARETO2O,
    alias("GP", _PARETO2O),
    family("ZAGA", "GA, or 0 with probability nu", Inflated(Gamma()), SCALE, SCALE, extra_probability("GA")),
    family("ZAIG", "IG, or 0 with probability nu", Inflated(InverseGaussian()), SCALE, SCALE, extra_probability("IG")),
)
