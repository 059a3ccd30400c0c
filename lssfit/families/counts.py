"""Laws of counts with elementary probabilities."""

from collections.abc import Callable

import numpy as np
from scipy import special

from lssfit.families.asymmetric import LogLomax
from lssfit.families.discrete import Count, Summed, summed_moments
from lssfit.families.domains import POSITIVE, Domain, whole_numbers
from lssfit.families.law import Average, Moments, Start
from lssfit.families.location_scale import LocationScale
from lssfit.numerics.arrays import OUT_VECTOR, VECTOR, Floats, Number, kernel, spread
from lssfit.numerics.jets import value_of, where
from lssfit.numerics.special import (
    log_complement,
    log_factorial,
    log_gamma,
    log_rising,
    log_zeta,
    softplus,
)
from lssfit.numerics.tails import Tails, both_tails, log_beta_tails, log_gamma_tails

_MOST_TERMS = 200
_MOST_SUMMED = 0.99  # Beyond it, the upper tail would lose digits.
_FROM_ONE = whole_numbers(1)
_BURR = LocationScale(LogLomax(), POSITIVE)


def _summed_where_short(
    otherwise: Callable[..., Tails], y: Floats, ratios: tuple[Number, ...], *theta: Number
) -> Tails:
    """`ratios` are log P(0), a and b, where P(k + 1) = P(k) (a + b k) / (k + 1)."""
    y, *arrays = spread(y, *ratios, *theta)
    below = np.empty(y.shape)
    _sum_by_ratios(y.ravel(), np.exp(arrays[0]).ravel(), arrays[1].ravel(), arrays[2].ravel(), below.ravel())
    lower, upper = np.log(below), np.log1p(-below)
    if (far := ~(below < _MOST_SUMMED)).any():
        lower[far], upper[far] = otherwise(y[far], *(own[far] for own in arrays[3:]))
    return lower, upper


@kernel(VECTOR, VECTOR, VECTOR, VECTOR, OUT_VECTOR)
def _sum_by_ratios(y: Floats, first: Floats, a: Floats, b: Floats, out: Floats) -> None:
    for i in range(y.size):
        term = total = np.nan
        if y[i] <= _MOST_TERMS and first[i] > 1e-280:
            term = total = first[i]
            for k in range(int(y[i])):
                term *= (a[i] + b[i] * k) / (k + 1)
                total += term
        out[i] = total


class Poisson(Count):
    def log_density(self, y: Floats, mu: Number) -> Number:
        return y * np.log(mu) - mu - log_factorial(y)

    def log_tails(self, y: Floats, mu: Floats) -> Tails:
        return _summed_where_short(self._far_tails, y, (-mu, mu, 0.0), mu)

    @staticmethod
    def _far_tails(y: Floats, mu: Floats) -> Tails:
        above, below = log_gamma_tails(y + 1, mu)
        return below, above

    def moments(self, mu: Floats) -> Moments:
        return mu, mu


def mean_and_dispersion(y: Floats, mu: Floats, average: Average) -> tuple[Floats, float]:
    """Rough values for a variance of mu + sigma mu²."""
    mu = mu * (average(y) / average(mu))
    scaled = 1 / (1 + mu) ** 2
    excess, floor = average(((y - mu) ** 2 - mu) * scaled), 0.1 * average(mu * scaled)
    return mu, min(max(excess, floor) / average(mu**2 * scaled), 5)


class NegativeBinomial(Count):
    """Variance mu + sigma mu²."""

    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        size = 1 / sigma
        return log_rising(size, y) + y * np.log(mu) - (size + y) * np.log1p(sigma * mu) - log_factorial(y)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats) -> Tails:
        odds = sigma * mu
        ratios = (-np.log1p(odds) / sigma, mu / (1 + odds), odds / (1 + odds))
        return _summed_where_short(self._far_tails, y, ratios, odds, sigma)

    @staticmethod
    def _far_tails(y: Floats, odds: Floats, sigma: Floats) -> Tails:
        return log_beta_tails(1 / sigma, y + 1, 1 / (1 + odds), odds / (1 + odds))

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        return mu, mu + sigma * mu**2

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        return [mean_and_dispersion(y, mu, average)]


class GeneralisedPoisson(Summed):
    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        rate = mu / (1 + sigma * mu)
        return y * np.log(rate) + (y - 1) * np.log1p(sigma * y) - rate * (1 + sigma * y) - log_factorial(y)

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        return mu, mu * (1 + sigma * mu) ** 2

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        mu, dispersion = mean_and_dispersion(y, mu, average)
        return [(mu, dispersion / (1 + np.sqrt(1 + dispersion * average(mu))))]


class BetaNegativeBinomial(Summed):
    def log_density(self, y: Floats, mu: Number, sigma: Number, nu: Number) -> Number:
        size, a, b = 1 / nu, mu * nu / sigma, 1 / sigma + 1
        # Both forms are ratios of gamma functions, paired so that the large ones cancel exactly.
        total = a + b + size
        constant = log_rising(b, size) - log_rising(a + b, size) - size * np.log1p(a / b)
        rising = log_rising(size, y) + log_rising(a, y) - log_rising(total, y)
        near = rising + y * np.log(size * a / total) - log_factorial(y)
        far = y > 1e4 + value_of(total)
        if not far.any():
            return constant + near
        top = log_rising(y + 1, size - 1) + (size - 1) * np.log1p(y) - log_gamma(size)
        bottom = log_rising(y + a, b + size) - log_rising(a, b + size) + (b + size) * np.log1p(y / a)
        return constant + where(far, top - bottom, near)

    def moments(self, mu: Floats, sigma: Floats, nu: Floats) -> Moments:
        return mu, np.where(sigma < 1, mu * (1 + mu * nu) * (1 + sigma / nu) / (1 - sigma), np.nan)

    def centre(self, mu: Floats, sigma: Floats, nu: Floats) -> tuple[Number, Number]:
        return mu, np.sqrt(mu * (1 + mu * nu) * (1 + sigma / nu))

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        # The law is the same with 1 / nu and mu nu / sigma exchanged, so each maximum has a twin.
        mu, dispersion = mean_and_dispersion(y, mu, average)
        return [
            (mu, share * min(dispersion, 1), dispersion * rest) for share, rest in ((0.3, 0.6), (0.05, 1), (0.3, 0.1))
        ]


class DiscreteBurr(Count):
    """A Burr XII variable, rounded down."""

    def log_density(self, y: Floats, mu: Number, sigma: Number, nu: Number) -> Number:
        log_mu, positive = np.log(mu), y > 0
        z = sigma * (np.log(np.where(positive, y, 1)) - log_mu)
        # The rise of softplus(z) from y to y + 1, formed without a difference.
        growth = sigma * np.log1p(1 / np.where(positive, y, 1))
        rise = softplus(where(positive, growth + log_complement(-growth) - softplus(-z), z))
        return log_complement(-nu * rise) - nu * where(positive, softplus(z), 0.0)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats, nu: Floats) -> Tails:
        return _BURR.log_tails(y + 1, mu, 1 / sigma, nu)

    def quantile(self, p: Floats, mu: Floats, sigma: Floats, nu: Floats) -> Floats:
        return np.maximum(np.ceil(_BURR.quantile(p, mu, 1 / sigma, nu) * (1 - 1e-14)) - 1, 0)

    def centre(self, mu: Floats, sigma: Floats, nu: Floats) -> tuple[Number, Number]:
        median = self.quantile(np.array([0.5]), mu, sigma, nu)
        return median, 1 + median / sigma

    def moments(self, mu: Floats, sigma: Floats, nu: Floats) -> Moments:
        mean, variance = summed_moments(self.log_density, (0.0, self.centre(mu, sigma, nu)[0], np.inf), mu, sigma, nu)
        return np.where(sigma * nu > 1, mean, np.nan), np.where(sigma * nu > 2, variance, np.nan)

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        return [(scale, 1 / spread, nu) for scale, spread, nu in _BURR.starts(y + 0.5, mu, average)]


class Logarithmic(Summed):
    @property
    def support(self) -> Domain:
        return _FROM_ONE

    def log_density(self, y: Floats, mu: Number) -> Number:
        return y * np.log(mu) - np.log(-np.log1p(-mu)) - np.log(y)

    def moments(self, mu: Floats) -> Moments:
        mean = mu / ((mu - 1) * np.log1p(-mu))
        return mean, mean * (1 / (1 - mu) - mean)

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return 1 - ((y + average(y)) / 2 + 0.01) ** -1.5


class Zipf(Count):
    """Probabilities proportional to y^−(mu + 1)."""

    @property
    def support(self) -> Domain:
        return _FROM_ONE

    def log_density(self, y: Floats, mu: Number) -> Number:
        return -(mu + 1) * np.log(y) - log_zeta(mu, 1.0)

    def log_tails(self, y: Floats, mu: Floats) -> Tails:
        return both_tails(log_zeta(mu, y + 1) - log_zeta(mu, 1.0), False)

    def moments(self, mu: Floats) -> Moments:
        total, once, twice = (np.where(mu > k, special.zetac(mu + 1 - k), np.nan) for k in range(3))
        excess = (once - total) / (1 + total)
        return 1 + excess, (twice - 2 * once + total) / (1 + total) - excess**2

    def centre(self, mu: Floats) -> tuple[Number, Number]:
        return 1.0, 1.0

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return 2 / (np.log(y) + average(np.log(y)) + 0.6)
