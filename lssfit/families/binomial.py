"""Laws of the successes in a known number of trials, and of one choice among several."""

from dataclasses import dataclass

import numpy as np

from lssfit.families.discrete import Count, Summed
from lssfit.families.domains import Domain, whole_numbers
from lssfit.families.law import Average, Moments, Start
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import where
from lssfit.numerics.special import log_factorial, log_rising
from lssfit.numerics.tails import Tails, log_beta_tails


class Successes(Count):
    """The trials come after the parameters. For starting values, `y` is the share of successes."""

    @property
    def has_trials(self) -> bool:
        return True

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return np.clip(0.8 * y + 0.2 * average(y), 1e-9, 1 - 1e-9)


def _log_binomial(y: Floats, mu: Number, trials: Floats) -> Number:
    ways = log_factorial(trials) - log_factorial(y) - log_factorial(np.maximum(trials - y, 0))
    return y * np.log(mu) + (trials - y) * np.log1p(-mu) + np.where(y > trials, -np.inf, ways)


class Binomial(Successes):
    def log_density(self, y: Floats, mu: Number, trials: Floats) -> Number:
        return _log_binomial(y, mu, trials)

    def log_tails(self, y: Floats, mu: Floats, trials: Floats) -> Tails:
        lower, upper = log_beta_tails(np.maximum(trials - y, 1), y + 1, 1 - mu, mu)
        return np.where(y < trials, lower, 0), np.where(y < trials, upper, -np.inf)

    def moments(self, mu: Floats, trials: Floats) -> Moments:
        return trials * mu, trials * mu * (1 - mu)


class BetaBinomial(Successes, Summed):
    def log_density(self, y: Floats, mu: Number, sigma: Number, trials: Floats) -> Number:
        size = 1 / sigma
        rising = log_rising(size * mu, y) + log_rising(size * (1 - mu), np.maximum(trials - y, 0))
        return _log_binomial(y, mu, trials) + rising - log_rising(size, trials)

    def moments(self, mu: Floats, sigma: Floats, trials: Floats) -> Moments:
        return trials * mu, trials * mu * (1 - mu) * (1 + sigma * (trials - 1) / (1 + sigma))

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        return [(mu, sigma) for sigma in (0.003, 0.03, 0.3, 3)]


@dataclass(frozen=True)
class Multinomial(Summed):
    """Each parameter is the odds of a class against the last."""

    classes: int

    @property
    def support(self) -> Domain:
        return whole_numbers(1, self.classes)

    def log_density(self, y: Floats, *odds: Number) -> Number:
        chosen = sum(where(y == k, np.log(own), 0.0) for k, own in enumerate(odds, 1))
        return chosen - np.log1p(sum(odds)) + np.where(y > self.classes, -np.inf, 0)

    def moments(self, *odds: Number) -> Moments:
        shares: list[Number] = [own / (1 + sum(odds)) for own in (*odds, 1)]
        mean: Number = sum(k * share for k, share in enumerate(shares, 1))
        return mean, np.asarray(sum((k - mean) ** 2 * share for k, share in enumerate(shares, 1)))

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return np.ones(y.size)

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        shares = [average(1.0 * (y == k)) + 0.5 / y.size for k in range(1, self.classes + 1)]
        return [tuple(share / shares[-1] for share in shares[:-1])]
