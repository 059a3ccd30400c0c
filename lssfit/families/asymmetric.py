"""Skewed laws with no location or scale. Most are the logarithm of a familiar positive variable."""

import numpy as np
from scipy import special

from lssfit.families.law import Law, Moments
from lssfit.families.links import IDENTITY, Link
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.bessel import log_bessel_k
from lssfit.numerics.jets import Jet, value_of, where
from lssfit.numerics.special import (
    HALF_LOG_2PI,
    LOG_2,
    exp_remainder,
    log_beta_density,
    log_mills,
    log_normal_cdf,
    log_rising,
    softplus,
    stirling_error,
)
from lssfit.numerics.tails import (
    Tails,
    both_tails,
    log_gamma_tails,
    log_logit_beta_tails,
    log_one_less,
    logit_beta_quantile,
)

_NEARLY_NORMAL = 3e-3


def _from_hazard(log_hazard: Floats) -> Tails:
    """Of the cumulative hazard, which is the lower tail itself where it underflows."""
    upper = -np.exp(log_hazard)
    return np.where(log_hazard < -40, log_hazard, log_one_less(upper)), upper


class GumbelOfMinima(Law):
    """The log of an exponential variable."""

    def log_density(self, z: Number) -> Number:
        return z - np.exp(z)

    def log_tails(self, z: Floats) -> Tails:
        return _from_hazard(z)

    def quantile(self, p: Floats) -> Floats:
        return np.log(-np.log1p(-p))

    def moments(self) -> Moments:
        return np.array(-np.euler_gamma), np.array(np.pi**2 / 6)

    def log_mgf(self, t: Number) -> Number:
        return special.gammaln(1 + t)


class GumbelOfMaxima(Law):
    def log_density(self, z: Number) -> Number:
        return -z - np.exp(-z)

    def log_tails(self, z: Floats) -> Tails:
        return _from_hazard(-z)[::-1]

    def quantile(self, p: Floats) -> Floats:
        return -np.log(-np.log(p))

    def moments(self) -> Moments:
        return np.array(np.euler_gamma), np.array(np.pi**2 / 6)


class LogitBeta(Law):
    starting_shapes = ((1.0, 1.0), (0.3, 1.5), (1.5, 0.3), (0.2, 0.2), (8.0, 2.0), (2.0, 8.0))

    def log_density(self, z: Number, a: Number, b: Number) -> Number:
        return log_beta_density(-softplus(-z), -softplus(z), a, b)

    def log_tails(self, z: Floats, a: Floats, b: Floats) -> Tails:
        return log_logit_beta_tails(a, b, z)

    def quantile(self, p: Floats, a: Floats, b: Floats) -> Floats:
        return logit_beta_quantile(a, b, p, 1 - p)

    def moments(self, a: Floats, b: Floats) -> Moments:
        return special.digamma(a) - special.digamma(b), special.polygamma(1, a) + special.polygamma(1, b)

    def centre(self, a: Floats, b: Floats) -> tuple[Number, Number]:
        return np.log(a / b), 1 / a + 1 / b

    def log_mgf(self, t: Number, a: Floats, b: Floats) -> Number:
        return np.where((-a < t) & (t < b), log_rising(a, t) + log_rising(b, -t) + t * np.log(a / b), np.nan)


class LogLomax(Law):
    """`LogitBeta` with a first shape of 1, for which everything is elementary."""

    starting_shapes = ((1.0,), (4.0,), (30.0,))

    def log_density(self, z: Number, b: Number) -> Number:
        return np.log(b) + z - (b + 1) * softplus(z)

    def log_tails(self, z: Floats, b: Floats) -> Tails:
        return _from_hazard(np.log(b) + np.where(z < -40, z, np.log(softplus(z))))

    def quantile(self, p: Floats, b: Floats) -> Floats:
        hazard = -np.log1p(-p) / b
        return hazard + log_one_less(-hazard)

    def moments(self, b: Floats) -> Moments:
        return LogitBeta().moments(np.ones(1), b)

    def log_mgf(self, t: Number, b: Floats) -> Number:
        return LogitBeta().log_mgf(t, np.ones(1), b)


class LogGamma(Law):
    """exp(qZ) is gamma with mean 1 and sd |q|. At q = 0, Z is normal."""

    starting_shapes = ((0.1,), (1.0,), (-1.0,))

    def log_density(self, z: Number, q: Number) -> Number:
        square = q**2
        correction = where(value_of(square) < 1e-4, square / 12, stirling_error(1 / square))
        return -(z**2) * exp_remainder(q * z) - (correction + HALF_LOG_2PI)

    def log_tails(self, z: Floats, q: Floats) -> Tails:
        x, near = q * z, np.abs(q) < _NEARLY_NORMAL
        shape = np.where(near, 1, q**-2.0)
        below, above = log_gamma_tails(shape, shape * np.exp(x))
        underflown = shape * (np.log(shape) + x) - special.gammaln(shape + 1)
        below, above = np.where(x < -200, both_tails(underflown, True), (below, above))
        lower, upper = np.where(q < 0, above, below), np.where(q < 0, below, above)
        if not np.any(near):
            return lower, upper
        # The saddle-point approximation, whose error is of order q³. The gamma function loses its digits here.
        root = np.sqrt(2 * exp_remainder(x))
        skew = np.where(np.abs(x) < 1e-3, 1 / 3 - x / 36, np.log(special.exprel(x) / root) / (x * root))
        score = z * root + q * skew
        return np.where(near, special.log_ndtr(score), lower), np.where(near, special.log_ndtr(-score), upper)

    def quantile(self, p: Floats, q: Floats) -> Floats:
        shape = q**-2.0
        gamma = np.where(q < 0, special.gammainccinv(shape, p), special.gammaincinv(shape, p))
        awkward = (np.abs(q) < _NEARLY_NORMAL) | ~(gamma > 1e-100)
        closed = np.log(gamma / shape) / q
        return np.where(awkward, super().quantile(p, q), closed) if awkward.any() else closed

    def centre(self, q: Floats) -> tuple[Number, Number]:
        return -q / 2, 1 + np.abs(q)

    def moments(self, q: Floats) -> Moments:
        shape, near = q**-2.0, np.abs(q) < _NEARLY_NORMAL
        mean = np.where(near, -q / 2, (special.digamma(shape) - np.log(shape)) / q)
        return mean, np.where(near, 1 + q**2 / 2, special.polygamma(1, shape) * shape)

    def log_mgf(self, t: Number, q: Floats) -> Number:
        series = t**2 / 2 - q * t * (0.5 + t**2 / 6) + (q * t) ** 2 * (0.25 + t**2 / 12)
        return np.where(np.abs(q) < 1e-4, series, np.where(q * t > -1, log_rising(q**-2.0, t / q), np.nan))


class Hyperbolic(Law):
    """The log of a generalised inverse Gaussian variable."""

    @property
    def line(self) -> Link:
        return IDENTITY

    def log_density(self, z: Number, order: Number, x: Number) -> Number:
        return order * z - 2 * x * np.sinh(z / 2) ** 2 - (log_bessel_k(order, x) + LOG_2)

    def centre(self, order: Floats, x: Floats) -> tuple[Number, Number]:
        return np.arcsinh(order / x), np.minimum(np.hypot(order, x) ** -0.5, 3)

    def moments(self, order: Floats, x: Floats) -> Moments:
        cumulants = log_bessel_k(Jet.variable(order, 0), x)
        return cumulants.first[0], cumulants.second[0, 0]

    def log_mgf(self, t: Number, order: Number, x: Number) -> Number:
        return log_bessel_k(order + t, x) - log_bessel_k(order, x)


class ExponentialNormal(Law):
    """A standard normal variable plus an exponential one."""

    starting_shapes = ((1.0,), (0.3,), (4.0,))

    def _log_scaled_density(self, z: Number, rate: Number) -> Number:
        w = z - rate
        return where(value_of(w) < 0, log_mills(w) - 0.5 * z**2, rate * (0.5 * rate - z) + log_normal_cdf(w))

    def log_density(self, z: Number, mean: Number) -> Number:
        return self._log_scaled_density(z, 1 / mean) - np.log(mean)

    def log_tails(self, z: Floats, mean: Floats) -> Tails:
        rate, normal = 1 / mean, special.log_ndtr(z)
        scaled, midway = self._log_scaled_density(z, rate), z - rate / 2
        # Where the two terms nearly cancel, their log ratio is the rate times a slope.
        slope = np.where(midway < 30, log_mills(Jet.variable(midway, 0)).first[0], midway)
        ratio = np.where(z < 0, log_mills(z - rate) - log_mills(z), scaled - normal)
        ratio = np.where(rate < 1e-4 * np.maximum(1, -z), -rate * slope, ratio)
        return normal + log_one_less(ratio), np.logaddexp(special.log_ndtr(-z), scaled)

    def moments(self, mean: Floats) -> Moments:
        return mean, 1 + mean**2
