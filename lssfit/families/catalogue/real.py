"""Families on the whole line."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lssfit.families.asymmetric import ExponentialNormal, GumbelOfMaxima, GumbelOfMinima, LogitBeta
from lssfit.families.catalogue.parameters import (
    LEVEL,
    REAL,
    SCALE,
    alias,
    degrees_above_2,
    edge,
    family,
    shape,
    towards,
)
from lssfit.families.family import Family, Parameter
from lssfit.families.law import Law
from lssfit.families.location_scale import LocationScale
from lssfit.families.reparameterised import Reparameterised
from lssfit.families.skewing import NormalTilt, ScaleMixedTilt, Tilted, TwoScales, TwoShapes
from lssfit.families.symmetric import (
    GeneralisedT,
    Logistic,
    Normal,
    NormalExponentialT,
    PowerExponential,
    Student,
    Subbotin,
)
from lssfit.families.warping import BoundedGumbel, JohnsonSu, JonesFaddy, SinhArcsinh, TwoTailedSinhArcsinh
from lssfit.numerics.arrays import Number

_NORMAL = LocationScale(Normal())
_HALF = "cut off at an edge, as a half distribution is at mu; if responses are tied there, give `resolution`"
_SKEW_RATIO = shape(edge(1e-2, _HALF, 1 / 3), edge(1e2, _HALF, 3))
_SKEW_SLOPE = replace(REAL, limits=(edge(-3e3, _HALF, -8), edge(3e3, _HALF, 8)))
_NORMAL_PART = replace(SCALE, limits=(replace(edge(1e-4, "an exponential distribution that starts at mu"), per="nu"),))
_EXPONENTIAL_PART = replace(SCALE, limits=(replace(towards(1e-2, "NO"), per="sigma"),))
_POWER = shape(edge(1e3, "uniform on at least one side, with no tail there", 4))


def _degrees(simpler: str) -> Parameter:
    return shape(towards(1e4, simpler))


def _scaled(standard: Law, unit: Callable[..., Number]) -> Law:
    """sigma is the standard law's scale divided by a function of the shapes."""
    return Reparameterised(
        LocationScale(standard),
        lambda mu, sigma, *own: (mu, sigma * unit(*own), *own),
        lambda mu, sigma, *own: (mu, sigma / unit(*own), *own),
    )


def _standardised(standard: Law, moments: Callable[..., tuple[Number, Number]], sign: int = 1) -> Law:
    """mu and sigma are the mean and the sd. `sign` multiplies nu."""

    def forward(mu: Number, sigma: Number, nu: Number, tau: Number) -> tuple[Number, ...]:
        mean, variance = moments(sign * nu, tau)
        scale = sigma / np.sqrt(variance)
        return mu - scale * mean, scale, sign * nu, tau

    def backward(mu: Number, sigma: Number, nu: Number, tau: Number) -> tuple[Number, ...]:
        mean, variance = moments(np.float64(nu), np.float64(tau))
        return mu + sigma * mean, sigma * np.sqrt(variance), sign * nu, tau

    return Reparameterised(LocationScale(standard), forward, backward)


_NO2 = Reparameterised(_NORMAL, lambda mu, sigma: (mu, np.sqrt(sigma)), lambda mu, sigma: (mu, sigma**2))
_NOF = Reparameterised(
    _NORMAL,
    lambda mu, sigma, nu: (
        mu,
        sigma * np.exp(0.5 * nu * np.log(mu)),
    ),
    lambda mu, sigma: (mu, sigma, 0.0),
    keeps_location=False,
)
_LQNO = Reparameterised(
    _NORMAL,
    lambda mu, sigma: (mu, np.sqrt(mu * (1 + sigma * mu))),
    lambda mu, sigma: (mu, np.mean(np.maximum(sigma**2 - mu, 0.1 * sigma**2)) / np.mean(mu**2)),
    keeps_location=False,
)
_EX_GAUSSIAN = Reparameterised(
    LocationScale(ExponentialNormal()),
    lambda mu, sigma, nu: (mu, sigma, nu / sigma),
    lambda mu, sigma, mean: (mu, sigma, sigma * mean),
)
_TF2 = _scaled(Student(), lambda nu: np.sqrt(1 - 2 / nu))
_SEP1, _SEP2 = (_scaled(kind(Subbotin()), lambda _, tau: np.exp(np.log(tau) / tau)) for kind in (Tilted, NormalTilt))
_SEP3 = _scaled(TwoScales(Subbotin()), lambda _, tau: np.exp(np.log(2) / tau))
_SST = _standardised(TwoScales(Student()), TwoScales(Student()).moments_if_finite)
_JSU = _standardised(JohnsonSu(), JohnsonSu().moments, sign=-1)
_NET_SHAPES = [replace(LEVEL, estimated=False, default=value) for value in (1.5, 2.0)]


def _placed(name: str, title: str, law: Law, *shapes: Parameter, searches: int = 1) -> Family:
    """A family with a location, a scale and these shapes. `law` may be a standard one."""
    return family(
        name, title, law if law.shifts_with_mu else LocationScale(law), REAL, SCALE, *shapes, searches=searches
    )


_ST3 = _placed("ST3", "two-piece t", TwoScales(Student()), _SKEW_RATIO, _degrees("SN2"), searches=3)
_SKEW_EXPONENTIAL = _placed(
    "SEP2", "skew exponential power, tilted by a normal", _SEP2, _SKEW_SLOPE, _POWER, searches=3
)

FAMILIES = (
    _placed("NO", "normal; sigma is the sd", _NORMAL),
    _placed("NO2", "normal; sigma is the variance", _NO2),
    family("NOF", "normal with variance σ²μ^ν", _NOF, LEVEL, SCALE, REAL),
    family("LQNO", "normal with variance μ + σμ²", _LQNO, SCALE, SCALE),
    _placed("LO", "logistic", Logistic()),
    _placed("GU", "Gumbel of minima", GumbelOfMinima()),
    _placed("RG", "Gumbel of maxima", GumbelOfMaxima()),
    _placed("RGE", "Weibull that starts at μ − σ/ν", BoundedGumbel(), shape(towards(1e-6, "GU"))),
    _placed("TF", "Student's t", Student(), _degrees("NO")),
    _placed("TF2", "Student's t; sigma is the sd", _TF2, degrees_above_2("NO")),
    _placed("PE", "power exponential; sigma is the sd", PowerExponential(), _POWER),
    _placed("PE2", "power exponential", Subbotin(), _POWER),
    _placed("GT", "generalised t", GeneralisedT(), shape(towards(1e4, "PE2")), shape(towards(1e4)), searches=2),
    _placed("NET", "normal with exponential and then t tails", NormalExponentialT(), *_NET_SHAPES),
    family("exGAUS", "normal plus exponential with mean nu", _EX_GAUSSIAN, REAL, _NORMAL_PART, _EXPONENTIAL_PART),
    _placed("SN1", "skew normal", Tilted(Normal()), _SKEW_SLOPE, searches=2),
    _placed("SN2", "two-piece normal", TwoScales(Normal()), _SKEW_RATIO),
    _placed("EGB2", "exponential generalised beta", LogitBeta(), shape(), shape(), searches=2),
    _placed("JSU", "Johnson's SU; mu and sigma are the mean and sd", _JSU, REAL, _degrees("NO"), searches=3),
    _placed("JSUo", "Johnson's SU", JohnsonSu(), REAL, _degrees("NO"), searches=3),
    _placed("SHASH", "sinh-arcsinh with a power for each tail", TwoTailedSinhArcsinh(), shape(), shape()),
    _placed("SHASHo", "sinh-arcsinh", SinhArcsinh(), REAL, shape(), searches=2),
    _placed(
        "SHASHo2", "sinh-arcsinh with scale στ", _scaled(SinhArcsinh(), lambda _, tau: tau), REAL, shape(), searches=2
    ),
    _placed("SEP1", "skew exponential power", _SEP1, _SKEW_SLOPE, _POWER, searches=3),
    _SKEW_EXPONENTIAL,
    alias("SEP", _SKEW_EXPONENTIAL),
    _placed("SEP3", "two-piece exponential power", _SEP3, _SKEW_RATIO, _POWER, searches=3),
    _placed("SEP4", "exponential power with a power for each side", TwoShapes(Subbotin()), _POWER, _POWER, searches=3),
    _placed("ST1", "t, tilted by its own cdf", Tilted(Student()), _SKEW_SLOPE, _degrees("SN1"), searches=3),
    _placed("ST2", "Azzalini's skew t", ScaleMixedTilt(Student()), _SKEW_SLOPE, _degrees("SN1"), searches=3),
    _ST3,
    alias("ST3C", _ST3),
    _placed(
        "SST", "two-piece t; mu and sigma are the mean and sd", _SST, _SKEW_RATIO, degrees_above_2("SN2"), searches=3
    ),
    _placed("ST4", "t with degrees of freedom for each side", TwoShapes(Student()), *[_degrees("")] * 2, searches=2),
    _placed("ST5", "Jones and Faddy's skew t", JonesFaddy(), REAL, shape(), searches=2),
)
