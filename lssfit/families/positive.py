"""Families on the positive numbers whose mu is the mean."""

import numpy as np
from scipy import special

from lssfit.families.base import Average, Family, Moments
from lssfit.families.domains import POSITIVE
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.special import HALF_LOG_2PI, LOG_2, stirling_error
from lssfit.numerics.tails import Tails, log_gamma_tails


class Gamma(Family):
    """Variance (sigma mu)²."""

    support = POSITIVE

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

    def start(self, y: Floats, mu: Floats, average: Average) -> tuple[float, ...]:
        return (min(average(np.log(y / mu) ** 2), average((y / mu - 1) ** 2)) ** 0.5,)


class InverseGaussian(Family):
    """Variance sigma² mu³."""

    support = POSITIVE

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
        near = np.log(np.where(negative, own + other, difference)) - a * a - LOG_2
        rest = np.log1p(-np.exp(near))
        return np.where(negative, near, rest), np.where(negative, rest, near)

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        return mu, sigma**2 * mu**3

    def start(self, y: Floats, mu: Floats, average: Average) -> tuple[float, ...]:
        return (average((y / mu - 1) ** 2 / y) ** 0.5,)
