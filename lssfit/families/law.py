"""A distribution's mathematics. Only the density is required: the rest has numerical defaults."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

import numpy as np

from lssfit.families.domains import REALS, Domain
from lssfit.families.inversion import invert
from lssfit.families.links import Link
from lssfit.numerics.arrays import Floats, Indices, Number, spread
from lssfit.numerics.integrals import log_integral
from lssfit.numerics.jets import Jet
from lssfit.numerics.special import normal_score
from lssfit.numerics.tails import Tails, both_tails

type Moments = tuple[Floats, Floats]
type Start = tuple[Number, ...]

# On this scale even a power tail falls exponentially.
ARCSINH = Link("", np.arcsinh, np.sinh)


@dataclass(frozen=True, eq=False)
class Average:
    """Weighted summaries of the rows, for starting values."""

    weights: Floats | None

    def __call__(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))

    def quantiles(self, values: Floats, p: Floats) -> Floats:
        if self.weights is None:
            return np.sort(values)[(p * values.size).astype(np.intp)]
        order = values.argsort()
        reached = self.weights[order].cumsum()
        return values[order[reached.searchsorted(p * reached[-1], side="right")]]


@dataclass(frozen=True)
class Law(ABC):
    """Methods take the parameters in their declared order, then any trials, and broadcast.

    The solver passes jets to `log_density`, which is how it gets derivatives. Every `y` is inside the support.
    """

    starting_shapes: ClassVar[tuple[tuple[float, ...], ...]] = ((),)  # for a law that `LocationScale` builds on

    @property
    def support(self) -> Domain:
        return REALS

    @property
    def has_trials(self) -> bool:
        return False

    @property
    def inflated_at(self) -> tuple[float, ...]:
        """The values whose probability is a parameter of its own."""
        return ()

    @property
    def shifts_with_mu(self) -> bool:
        """Whether adding a constant to mu adds it to the response, and changes nothing else."""
        return False

    @abstractmethod
    def log_density(self, y: Floats, *theta: Number) -> Number: ...

    @abstractmethod
    def moments(self, *theta: Number) -> Moments:
        """The mean and the variance; NaN where one does not exist."""

    def log_tails(self, y: Floats, *theta: Number) -> Tails:
        """log P(Y ≤ y) and log P(Y > y). Each is accurate where it is the smaller."""
        below = y < self.centre(*theta)[0]
        return both_tails(self.log_mass_beyond(y, np.where(below, -np.inf, np.inf), *theta), below)

    def log_mass_beyond(self, y: Floats, end: Number, *theta: Number) -> Floats:
        """By integration towards an infinite end of the line, on the way to which the density must fall."""
        shape, (y, end, *flat) = flattened(y, end, *theta)
        return log_integral(self.log_density_on_line, self.line.apply(y), end, flat).reshape(shape)

    @property
    def line(self) -> Link:
        """The scale on which to integrate and to look for quantiles."""
        return ARCSINH if self.support is REALS else self.support.to_line

    def log_density_on_line(self, t: Floats, *theta: Number) -> Floats:
        y = self.line.inverse(Jet.variable(t, 0))
        return self.log_density(y.value, *theta) + np.log(y.first[0])

    def centre(self, *theta: Number) -> tuple[Number, Number]:
        """A typical value and a rough spread, both finite."""
        mean, variance = self.moments(*theta)
        mean = np.where(np.isfinite(mean), mean, self.support.some_value)
        return mean, np.where(np.isfinite(variance) & (variance > 0), np.sqrt(variance), 1 + np.abs(mean))

    def quantile(self, p: Floats, *theta: Number) -> Floats:
        shape, (p, centre, scale, *flat) = flattened(p, *self.centre(*theta), *theta)

        def log_tails(y: Floats, which: Indices) -> Tails:
            return self.tails_anywhere(y, *(values[which] for values in flat))

        return invert(self.support, self.line, log_tails, p, centre, scale).reshape(shape)

    def density_anywhere(self, y: Floats, *theta: Number) -> Floats:
        """`log_density` at any number: −inf outside the support."""
        if (inside := self.support.contains(y)).all():
            return self.log_density(y, *theta)
        return np.where(inside, self.log_density(np.where(inside, y, self.support.some_value), *theta), -np.inf)

    def tails_anywhere(self, y: Floats, *theta: Number) -> Tails:
        """`log_tails` at any number, in the support or not."""
        support = self.support
        y = np.floor(y) if support.whole else y
        if support.lower < y.min() and y.max() < support.upper - support.whole:
            return self.log_tails(y, *theta)
        below = y < support.lower if support.lower in support.atoms else y <= support.lower
        above = y >= support.upper - support.whole
        lower, upper = self.log_tails(np.where(below | above, support.some_value, y), *theta)
        return np.where(below, -np.inf, np.where(above, 0, lower)), np.where(below, 0, np.where(above, -np.inf, upper))

    def normal_score(self, y: Floats, *theta: Number) -> Floats:
        """Φ⁻¹ of the cdf."""
        return normal_score(*self.tails_anywhere(y, *theta))

    def log_mgf(self, t: Number, *shape: Number) -> Number:
        """log E exp(tY); NaN where that is infinite. Needed of a law whose exponential is a family."""
        raise NotImplementedError

    def objection(self, *theta: Number) -> str | None:
        """What is wrong with parameters that are each in range. Those that are not known yet are NaN."""
        return None

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        """What each row alone suggests for mu."""
        return y

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        """Guesses at all the parameters, given a rough fit of mu."""
        return [(mu,)]

    def rounded(self, width: float) -> Self:
        """The law with any cusp rounded off over about `width` standard deviations, for the solver to climb."""
        inner = {own.name: law for own in fields(self) if isinstance(law := getattr(self, own.name), Law)}
        changed = {name: new for name, law in inner.items() if (new := law.rounded(width)) is not law}
        return replace(self, **changed) if changed else self

    def cusp(self, *theta: Number) -> Number:
        """How far each row has a cusp, from 0 to 1. The observed information about mu is useless there."""
        return 0.0

    def mu_information(self, *theta: Number) -> Number | None:
        """The expected information about mu, or a standard law's location, if it is known in closed form."""
        return None


def flattened(*values: Number) -> tuple[tuple[int, ...], list[Floats]]:
    arrays = spread(*values)
    return arrays[0].shape, [own.ravel() for own in arrays]


def integrated_moments(
    log_density: Callable[..., Floats],
    value: Callable[..., Floats],
    ends: tuple[Number, Number, Number],
    *theta: Number,
) -> tuple[Floats, Floats, Floats]:
    """The mass, mean and variance of an increasing `value(t, *theta)`. `ends` are t's lowest, typical and highest."""
    shape, (lowest, middle, highest, *flat) = flattened(*ends, *theta)
    origin = value(middle, *flat)

    def weighted(t: Floats, origin: Floats, *own: Floats) -> Floats:
        mass, distance = log_density(t, *own), np.log(np.abs(value(t, *own) - origin))
        distance[distance == np.inf] = np.nan
        return np.array([mass, mass + distance, mass + 2 * distance])

    left, right = (np.exp(log_integral(weighted, middle, end, [origin, *flat])) for end in (lowest, highest))
    mass = left[0] + right[0]
    shift = (right[1] - left[1]) / mass
    return mass.reshape(shape), (origin + shift).reshape(shape), ((left[2] + right[2]) / mass - shift**2).reshape(shape)
