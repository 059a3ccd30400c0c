"""Families on the unit interval."""

import numpy as np
from scipy import special

from lssfit.families.base import Average, Family, Moments
from lssfit.families.domains import UNIT
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.special import HALF_LOG_2PI, stirling_error
from lssfit.numerics.tails import Tails, log_beta_tails


class Beta(Family):
    """Mean mu and variance sigma² mu (1 − mu)."""

    support = UNIT

    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        total = sigma**-2 - 1
        a, b = total * mu, total * (1 - mu)
        log_y, log_rest, log_mu, log_other = np.log(y), np.log1p(-y), np.log(mu), np.log1p(-mu)
        divergence = a * (log_y - log_mu) + b * (log_rest - log_other)
        constant = 0.5 * (np.log(total) + log_mu + log_other) + stirling_error(total) - HALF_LOG_2PI
        return divergence + constant - stirling_error(a) - stirling_error(b) - (log_y + log_rest)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats) -> Tails:
        total = sigma**-2 - 1
        return log_beta_tails(total * mu, total * (1 - mu), y, 1 - y)

    def quantile(self, p: Floats, mu: Floats, sigma: Floats) -> Floats:
        total = sigma**-2 - 1
        return special.betaincinv(total * mu, total * (1 - mu), p)

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        return mu, sigma**2 * mu * (1 - mu)

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        mean = average(y)
        return y + (mean - y) * average((y - mean) ** 2) / (mean * (1 - mean)) / 2

    def start(self, y: Floats, mu: Floats, average: Average) -> tuple[float, ...]:
        return (min(average((y - mu) ** 2 / (mu * (1 - mu))) ** 0.5, 0.8),)
