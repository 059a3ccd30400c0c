"""Laws on the positive numbers."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from lssfit.families.domains import POSITIVE, Domain, interval
from lssfit.families.law import Average, Law, Moments, Start
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import value_of, where
from lssfit.numerics.special import HALF_LOG_2PI, LOG_2, stirling_error
from lssfit.numerics.tails import Tails, both_tails, log_gamma_tails


class Positive(Law):
    @property
    def support(self) -> Domain:
        return POSITIVE


class Gamma(Positive):
    """Variance (sigma mu)²."""

    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        log_y, log_sigma = np.log(y), np.log(sigma)
        shape, log_ratio = np.exp(-2 * log_sigma), log_y - np.log(mu)
        return shape * (log_ratio - np.expm1(log_ratio)) - (stirling_error(shape) + log_sigma) - (log_y + HALF_LOG_2PI)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats) -> Tails:
        return log_gamma_tails(sigma**-2, y / (mu * sigma**2))

    def quantile(self, p: Floats, mu: Floats, sigma: Floats) -> Floats:
        return mu * sigma**2 * special.gammaincinv(sigma**-2, p)

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        return mu, (sigma * mu) ** 2

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        mean = mu * average(y / mu)
        return [(mean, min(average(np.log(y / mu) ** 2), average((y / mean - 1) ** 2)) ** 0.5)]


class InverseGaussian(Positive):
    """Variance sigma² mu³."""

    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        return ((y / mu - 1) / sigma) ** 2 * (-0.5 / y) - np.log(sigma) - (1.5 * np.log(y) + HALF_LOG_2PI)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats) -> Tails:
        # The cdf is Φ(a) + exp(2 / (sigma² mu)) Φ(−b). Both terms share the factor exp(−a² / 2), taken out here.
        root = sigma * np.sqrt(2 * y)
        a, b = (y / mu - 1) / root, (y / mu + 1) / root
        negative = a < 0
        own, other = special.erfcx(np.abs(a)), special.erfcx(b)
        middle = y / mu / root
        slope = np.where(
            middle < 1e3, 2 / np.sqrt(np.pi) - 2 * middle * special.erfcx(middle), middle**-2 / np.sqrt(np.pi)
        )
        difference = np.where(own - other > 1e-6 * own, own - other, slope * 2 / root)
        return both_tails(np.log(np.where(negative, own + other, difference)) - a * a - LOG_2, negative)

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        return mu, sigma**2 * mu**3

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        mean = mu * average(y / mu)
        return [(mean, average((y / mean - 1) ** 2 / y) ** 0.5)]


@dataclass(frozen=True)
class Pareto(Law):
    """The log of (1 + the excess over `lowest`) is exponential, with rate mu."""

    lowest: float

    @property
    def support(self) -> Domain:
        return interval(self.lowest, np.inf) if self.lowest else POSITIVE

    def log_density(self, y: Number, mu: Number) -> Number:
        return np.log(mu) - (mu + 1) * np.log1p(y - self.lowest)

    def log_tails(self, y: Floats, mu: Floats) -> Tails:
        return both_tails(-mu * np.log1p(y - self.lowest), False)

    def quantile(self, p: Floats, mu: Floats) -> Floats:
        return self.lowest + np.expm1(-np.log1p(-p) / mu)

    def moments(self, mu: Floats) -> Moments:
        excess = np.where(mu > 1, 1 / (mu - 1), np.nan)
        return self.lowest + excess, np.where(mu > 2, excess**2 * mu / (mu - 2), np.nan)

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        exponential = np.log1p(y - self.lowest)
        return 2 / (exponential + average(exponential))


class ScaledPareto(Positive):
    """Above mu, with the power sigma."""

    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        return where(y >= value_of(mu), Pareto(1).log_density(y / mu, sigma) - np.log(mu), -np.inf)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats) -> Tails:
        return Pareto(1).tails_anywhere(y / mu, sigma)

    def quantile(self, p: Floats, mu: Floats, sigma: Floats) -> Floats:
        return mu * Pareto(1).quantile(p, sigma)

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        mean, variance = Pareto(1).moments(sigma)
        return mu * mean, mu**2 * variance

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        return [(mu, 1 / average(np.log(y / mu)))]
