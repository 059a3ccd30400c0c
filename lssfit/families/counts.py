"""Families on 0, 1, 2, … whose mu is the mean."""

import numpy as np

from lssfit.families.base import Average, Family, Moments
from lssfit.families.domains import COUNTS
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.special import log_factorial, stirling_error
from lssfit.numerics.tails import Tails, log_beta_tails, log_gamma_tails


class Count(Family):
    support = COUNTS

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return y + min(average(y), 0.5)


class Poisson(Count):
    def log_density(self, y: Floats, mu: Number) -> Number:
        return y * np.log(mu) - mu - log_factorial(y)

    def log_tails(self, y: Floats, mu: Floats) -> Tails:
        above, below = log_gamma_tails(y + 1, mu)
        return below, above

    def moments(self, mu: Floats) -> Moments:
        return mu, mu

    def start(self, y: Floats, mu: Floats, average: Average) -> tuple[float, ...]:
        return ()


class NegativeBinomial(Count):
    """Variance mu + sigma mu²."""

    def log_density(self, y: Floats, mu: Number, sigma: Number) -> Number:
        size = 1 / sigma
        total = size + y
        # log Γ(y + size) − log Γ(size) − y log size, in a form that holds as sigma goes to 0.
        rising = (total - 0.5) * np.log1p(y * sigma) + stirling_error(total) - stirling_error(size)
        return rising + y * np.log(mu) - total * np.log1p(sigma * mu) - (y + log_factorial(y))

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats) -> Tails:
        odds = sigma * mu
        return log_beta_tails(1 / sigma, y + 1, 1 / (1 + odds), odds / (1 + odds))

    def moments(self, mu: Floats, sigma: Floats) -> Moments:
        return mu, mu + sigma * mu**2

    def start(self, y: Floats, mu: Floats, average: Average) -> tuple[float, ...]:
        mu = mu * (average(y) / average(mu))
        scaled = 1 / (1 + mu) ** 2
        excess, floor = average(((y - mu) ** 2 - mu) * scaled), 0.1 * average(mu * scaled)
        return (min(max(excess, floor) / average(mu**2 * scaled), 5),)
