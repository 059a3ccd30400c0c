"""A law on the user's own range: rescaled from the unit interval, or truncated."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lssfit.families.discrete import last_count, summed_moments
from lssfit.families.domains import Domain, interval, whole_numbers
from lssfit.families.law import Average, Law, Moments, Start, integrated_moments
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.tails import Tails, log_between

_MEDIAN = np.array([0.5])


@dataclass(frozen=True)
class Rescaled(Law):
    inner: Law
    lower: float
    upper: float

    @cached_property
    def support(self) -> Domain:
        ends = {0: self.lower, 1: self.upper}
        return interval(self.lower, self.upper, tuple(ends[int(atom)] for atom in self.inner.support.atoms))

    @property
    def inflated_at(self) -> tuple[float, ...]:
        return self.support.atoms

    def _unit(self, y: Floats) -> Floats:
        return (y - self.lower) / (self.upper - self.lower)

    def log_density(self, y: Floats, *theta: Number) -> Number:
        stretch = np.where(self.support.has_mass(y), 0, np.log(self.upper - self.lower))
        return self.inner.log_density(self._unit(y), *theta) - stretch

    def log_tails(self, y: Floats, *theta: Number) -> Tails:
        return self.inner.tails_anywhere(np.minimum(self._unit(y), 1 - 1e-16), *theta)

    def quantile(self, p: Floats, *theta: Number) -> Floats:
        unit = self.inner.quantile(p, *theta)
        return self.lower * (1 - unit) + self.upper * unit

    def moments(self, *theta: Number) -> Moments:
        mean, variance = self.inner.moments(*theta)
        return self.lower + (self.upper - self.lower) * mean, (self.upper - self.lower) ** 2 * variance

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return self.inner.rough_mu(self._unit(y), average)

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        return self.inner.starts(self._unit(y), mu, average)


@dataclass(frozen=True)
class Truncated(Law):
    """Only the values from `lower` to `upper`, both included. Its density takes no jets."""

    inner: Law
    lower: float
    upper: float

    @cached_property
    def support(self) -> Domain:
        own = self.inner.support
        if own.whole:
            return whole_numbers(max(np.ceil(self.lower), own.lower + 1), min(np.floor(self.upper), own.upper - 1))
        atoms = tuple(atom for atom in own.atoms if self.lower <= atom <= self.upper)
        lower, upper = max(self.lower, own.lower), min(self.upper, own.upper)
        description = interval(lower, upper, tuple(end for end in (lower, upper) if own.contains(end))).description
        # A value at a limit is inside, though it has no mass.
        lower, upper = (
            max(np.nextafter(self.lower, -np.inf), own.lower),
            min(np.nextafter(self.upper, np.inf), own.upper),
        )
        return replace(interval(lower, upper, atoms), description=description)

    @property
    def has_trials(self) -> bool:
        return self.inner.has_trials

    @property
    def ends(self) -> tuple[Floats, Floats]:
        """It keeps what is above the first and not above the second."""
        return np.array([np.nextafter(self.lower, -np.inf)]), np.array([self.upper])

    def _kept(self, *theta: Number) -> tuple[Tails, Tails, Floats]:
        start, end = (self.inner.tails_anywhere(own, *theta) for own in self.ends)
        return start, end, log_between(start, end)

    def log_density(self, y: Floats, *theta: Number) -> Number:
        return self.inner.log_density(y, *theta) - self._kept(*theta)[2]

    def log_tails(self, y: Floats, *theta: Number) -> Tails:
        (start, end, kept), own = self._kept(*theta), self.inner.tails_anywhere(y, *theta)
        return log_between(start, own) - kept, log_between(own, end) - kept

    def centre(self, *theta: Number) -> tuple[Number, Number]:
        (middle, spread), support = self.inner.centre(*theta), self.support
        spread = np.minimum(spread, (support.upper - support.lower) / 4)
        margin = 1 if support.whole else spread / 2
        return np.clip(middle, support.lower + margin, support.upper - margin), spread

    def moments(self, *theta: Number) -> Moments:
        support, median = self.support, self.quantile(_MEDIAN, *theta)
        if support.whole:
            ends = (support.lower + 1, median, last_count(self, *theta))
            kept = self._kept(*theta)[2]
            mean, variance = summed_moments(self._log_share, ends, kept, *theta)
        else:
            mean, variance = self._continuous_moments(median, *theta)
        if np.isfinite(support.upper - support.lower):
            return mean, variance
        own_mean, own_variance = self.inner.moments(*theta)
        return mean + 0 * own_mean, variance + 0 * own_variance

    def _log_share(self, y: Floats, kept: Floats, *theta: Floats) -> Floats:
        return self.inner.log_density(y, *theta) - kept

    def _continuous_moments(self, median: Floats, *theta: Number) -> Moments:
        support, (centre, spread), kept = self.support, self.centre(*theta), self._kept(*theta)[2]
        middle = np.where((median > support.lower) & (median < support.upper), median, centre)

        def value(t: Floats, middle: Floats, spread: Floats, *_: Floats) -> Floats:
            return middle + spread * np.sinh(t)

        def log_density(t: Floats, middle: Floats, spread: Floats, *own: Floats) -> Floats:
            y = value(t, middle, spread)
            inside = (y > support.lower) & (y < support.upper)
            density = self._log_share(np.where(inside, y, middle), *own) + np.log(spread * np.cosh(t))
            return np.where(inside, density, -np.inf)

        lowest, highest = (np.arcsinh((end - middle) / spread) for end in (support.lower, support.upper))
        _, mean, variance = integrated_moments(log_density, value, (lowest, 0.0, highest), middle, spread, kept, *theta)
        atoms = {atom: np.exp(self._log_share(np.array([atom], dtype=float), kept, *theta)) for atom in support.atoms}
        rest = 1 - sum(atoms.values())
        overall = rest * mean + sum(atom * mass for atom, mass in atoms.items())
        squares = sum(mass * (atom - overall) ** 2 for atom, mass in atoms.items())
        return overall, rest * (variance + (mean - overall) ** 2) + squares
