"""Laws with a probability of their own at 0, or at the ends of the unit interval. Its parameters come last."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lssfit.families.domains import COUNTS, Domain, interval
from lssfit.families.inversion import SLACK
from lssfit.families.law import Average, Law, Moments, Start
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import where
from lssfit.numerics.special import log_complement, log_sum
from lssfit.numerics.tails import Tails, log_between

_ZERO = np.zeros(1)


@dataclass(frozen=True)
class Inflated(Law):
    """Mixes single values into another law, which may have them too."""

    inner: Law
    points: tuple[float, ...] = (0,)
    as_odds: bool = False  # Whether each parameter is a point's odds against the inner law, and not its probability.

    @cached_property
    def support(self) -> Domain:
        inner = self.inner.support
        return COUNTS if inner.whole else interval(inner.lower, inner.upper, self.points)

    @property
    def has_trials(self) -> bool:
        return self.inner.has_trials

    @property
    def inflated_at(self) -> tuple[float, ...]:
        return self.points

    def _split(self, theta: Sequence[Number]) -> tuple[list[Number], dict[float, Number], Number]:
        """The inner law's parameters, and the log-probabilities of each point and of that law."""
        end = len(theta) - self.has_trials
        own, inner = theta[end - len(self.points) : end], [*theta[: end - len(self.points)], *theta[end:]]
        rest = -np.log1p(sum(own)) if self.as_odds else np.log1p(-own[0])
        masses = [np.log(value) + rest if self.as_odds else np.log(value) for value in own]
        return inner, dict(zip(self.points, masses, strict=True)), rest

    def log_density(self, y: Floats, *theta: Number) -> Number:
        inner, masses, rest = self._split(theta)
        own = self.inner.support
        density = self.inner.log_density(np.where(own.contains(y) | own.whole & (y > 0), y, own.some_value), *inner)
        density = density + rest
        for point, mass in masses.items():
            density = where(y == point, log_sum(mass, density) if own.contains(point) else mass, density)
        return density

    def log_tails(self, y: Floats, *theta: Number) -> Tails:
        inner, masses, rest = self._split(theta)
        lower, upper = self._inner_tails(y, *inner)
        return np.logaddexp(masses.get(0, -np.inf), rest + lower), np.logaddexp(masses.get(1, -np.inf), rest + upper)

    def _inner_tails(self, y: Floats, *inner: Number) -> Tails:
        return self.inner.tails_anywhere(y, *inner)

    def quantile(self, p: Floats, *theta: Number) -> Floats:
        inner, masses, rest = self._split(theta)
        at_zero = np.exp(masses.get(0, -np.inf))
        share, zero = (p - at_zero) * np.exp(-rest), p <= at_zero * (1 + SLACK)
        one = (share >= 1) & (1 in masses)
        inside = self._inner_quantile(np.where(zero | one, 0.5, np.minimum(share, 1 - 1e-16)), *inner)
        return np.where(zero, 0, np.where(one, 1, inside))

    def _inner_quantile(self, p: Floats, *inner: Number) -> Floats:
        return self.inner.quantile(p, *inner)

    def moments(self, *theta: Number) -> Moments:
        inner, masses, rest = self._split(theta)
        own_mean, own_variance = self._inner_moments(*inner)
        mean = np.exp(rest) * own_mean + np.exp(masses.get(1, -np.inf))
        points = sum(np.exp(mass) * (point - mean) ** 2 for point, mass in masses.items())
        return mean, np.exp(rest) * (own_variance + (own_mean - mean) ** 2) + points

    def _inner_moments(self, *inner: Number) -> Moments:
        return self.inner.moments(*inner)

    def centre(self, *theta: Number) -> tuple[Number, Number]:
        return self.inner.centre(*self._split(theta)[0])

    def _others(self, y: Floats, average: Average) -> tuple[Floats, Average]:
        """The rows that are not at a point, with a stand-in of no weight for each that is."""
        at_point = np.isin(y, self.points)
        if at_point.all():
            return np.full(y.size, max(self.inner.support.some_value, 0.5)), average
        others = Average(np.where(at_point, 0.0, 1.0 if average.weights is None else average.weights))
        return np.where(at_point, others(y), y), others

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return self.inner.rough_mu(*self._others(y, average))

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        shares = np.clip([average(1.0 * (y == point)) for point in self.points], 0.1 / y.size, 1 - 0.3 / y.size)
        own = shares / max(1 - shares.sum(), 0.1 / y.size) if self.as_odds else shares
        inner, others = self._others(y, average)
        # Zeros that the inner law has too may be mostly its own.
        parts = (1, 0.5, 0.1) if self._shares_zero else (1,)
        return [(*start, *own * part) for start in self.inner.starts(inner, mu, others) for part in parts]

    @property
    def _shares_zero(self) -> bool:
        return bool(self.inner.support.contains(0))


class ZeroAdjusted(Inflated):
    """A hurdle: the inner law of counts has its own zeros taken out."""

    _shares_zero = False

    def log_density(self, y: Floats, *theta: Number) -> Number:
        inner, masses, rest = self._split(theta)
        rest = rest - log_complement(self.inner.log_density(_ZERO, *inner))
        return where(y == 0, masses[0], self.inner.log_density(y, *inner) + rest)

    def _inner_tails(self, y: Floats, *inner: Number) -> Tails:
        zero, own = self.inner.log_tails(_ZERO, *inner), self.inner.log_tails(y, *inner)
        return np.where(y > 0, log_between(zero, own) - zero[1], -np.inf), own[1] - zero[1]

    def _inner_quantile(self, p: Floats, *inner: Number) -> Floats:
        kept = -np.expm1(self.inner.log_density(_ZERO, *inner))
        return np.maximum(self.inner.quantile(np.minimum(1 - kept * (1 - p), 1 - 1e-16), *inner), 1)

    def quantile(self, p: Floats, *theta: Number) -> Floats:
        # Far out, the inner law's probability would round to 1.
        remote = (1 - p) * -np.expm1(self.inner.log_density(_ZERO, *self._split(theta)[0])) < 1e-6
        near = super().quantile(p, *theta)
        return np.where(remote, Law.quantile(self, p, *theta), near) if remote.any() else near

    def _inner_moments(self, *inner: Number) -> Moments:
        (mean, variance), kept = self.inner.moments(*inner), -np.expm1(self.inner.log_density(_ZERO, *inner))
        return mean / kept, (variance + mean**2) / kept - (mean / kept) ** 2
