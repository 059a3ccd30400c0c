"""Families in which the response, or its logarithm, is mu + sigma × a standard variable."""

from dataclasses import dataclass

import numpy as np

from lssfit.families.base import Average, Family, Moments
from lssfit.families.domains import POSITIVE, REALS
from lssfit.families.standard import Normal, Standard
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.tails import Tails


@dataclass(frozen=True)
class LocationScale(Family):
    standard: Standard

    support = REALS

    def log_density(self, y: Floats, mu: Number, sigma: Number, *shape: Number) -> Number:
        return self.standard.log_density((y - mu) / sigma, *shape) - np.log(sigma)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats, *shape: Number) -> Tails:
        return self.standard.log_tails((y - mu) / sigma, *shape)

    def quantile(self, p: Floats, mu: Floats, sigma: Floats, *shape: Number) -> Floats:
        return mu + sigma * self.standard.quantile(p, *shape)

    def moments(self, mu: Floats, sigma: Floats, *shape: Number) -> Moments:
        return np.where(self.standard.tail_index(*shape) > 1, mu, np.nan), sigma**2 * self.standard.variance(*shape)

    def start(self, y: Floats, mu: Floats, average: Average) -> tuple[float, ...]:
        return starting_scale(self.standard, y - mu, average), *self.standard.starting_shape


@dataclass(frozen=True)
class LogNormal(LocationScale):
    standard: Standard = Normal()  # noqa: RUF009

    support = POSITIVE

    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        log_y = np.log(y)
        return super().log_density(log_y, mu, sigma) - log_y

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats) -> Tails:
        return super().log_tails(np.log(y), mu, sigma)

    def quantile(self, p: Floats, mu: Floats, sigma: Floats) -> Floats:
        return np.exp(super().quantile(p, mu, sigma))

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        mean = np.exp(mu + sigma**2 / 2)
        return mean, mean**2 * np.expm1(sigma**2)

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return np.log(y)

    def start(self, y: Floats, mu: Floats, average: Average) -> tuple[float, ...]:
        return super().start(np.log(y), mu, average)


def starting_scale(standard: Standard, residuals: Floats, average: Average) -> float:
    if standard.starting_shape:  # The shape can absorb outliers, so they should not set the scale.
        return 1.2 * average(np.abs(residuals))
    return average(residuals**2) ** 0.5
