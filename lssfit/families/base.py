"""What a family declares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from lssfit.families.domains import Domain
from lssfit.families.links import Link, saturated
from lssfit.numerics.arrays import Floats, Indices, Number, spread
from lssfit.numerics.jets import value_of
from lssfit.numerics.roots import increasing_root
from lssfit.numerics.special import normal_score
from lssfit.numerics.tails import Tails

Average: TypeAlias = Callable[[Floats], float]
Moments: TypeAlias = tuple[Floats, Floats]


@dataclass(frozen=True)
class Limit:
    """An end of a parameter's range towards which the likelihood can level off."""

    reached: float  # A value that data cannot tell from the end.
    upward: bool
    meaning: str  # completes "In that limit BCT is …"
    sharp: bool = False  # Whether the density there has an edge, on which flexible terms can overfit without bound.
    rival_from: float = np.inf  # A maximum beyond this value may be only local, with a higher one at the limit.

    def is_reached(self, value: float) -> bool:
        return value > self.reached if self.upward else value < self.reached


@dataclass(frozen=True)
class Parameter:
    domain: Domain
    link: Link
    limit: Limit | None = None

    def at(self, eta: Number) -> Number:
        """The parameter's value at a linear predictor, or NaN where that is outside its range."""
        bounded = self.link is self.domain.to_line
        theta = self.link.inverse(saturated(eta) if self.limit and bounded else eta)
        if not bounded:
            valid = self.domain.contains(value_of(theta))
            if not np.all(valid):
                return theta + np.where(valid, 0.0, np.nan)
        return theta


@dataclass(frozen=True)
class Family(ABC):
    """A distribution's mathematics. Methods take the parameters in their declared order, and broadcast.

    The solver passes jets to `log_density`, which is how it gets derivatives. Every `y` is inside the support.
    """

    name: str
    parameters: Mapping[str, Parameter]

    support: ClassVar[Domain]

    @abstractmethod
    def log_density(self, y: Floats, *theta: Number) -> Number: ...

    @abstractmethod
    def log_tails(self, y: Floats, *theta: Number) -> Tails:
        """log P(Y ≤ y) and log P(Y > y). Each is accurate where it is the smaller."""

    @abstractmethod
    def moments(self, *theta: Number) -> Moments:
        """The mean and the variance; NaN where one does not exist."""

    @abstractmethod
    def start(self, y: Floats, mu: Floats, average: Average) -> tuple[float, ...]:
        """Starting values for the parameters after mu, given a rough fit of mu."""

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        """What each row alone suggests for mu."""
        return y

    def quantile(self, p: Floats, *theta: Number) -> Floats:
        arrays = spread(p, *theta)
        p, *flat = (values.ravel() for values in arrays)
        mean, variance = self.moments(*flat)

        def log_tails(y: Floats, which: Indices) -> Tails:
            return self.tails_anywhere(y, *(values[which] for values in flat))

        return invert(self.support, log_tails, p, mean, np.sqrt(variance)).reshape(arrays[0].shape)

    def tails_anywhere(self, y: Floats, *theta: Number) -> Tails:
        """`log_tails` at any number, in the support or not."""
        support = self.support
        y = np.floor(y) if support.whole else y
        if support.lower < y.min() and y.max() < support.upper:
            return self.log_tails(y, *theta)
        below, above = y <= support.lower, y >= support.upper
        lower, upper = self.log_tails(np.where(below | above, support.to_line.inverse(0.0), y), *theta)
        return np.where(below, -np.inf, np.where(above, 0, lower)), np.where(below, 0, np.where(above, -np.inf, upper))

    def rounded(self, width: float) -> Family:
        """The family with any cusp rounded off over `width` standard deviations, for the solver to climb."""
        return self

    def cusp(self, *theta: Number) -> tuple[Number, Number] | None:
        """How far each row has a cusp (0 to 1), and mu's expected information, which replaces the observed there."""
        return None


def invert(
    support: Domain, log_tails: Callable[[Floats, Indices], Tails], p: Floats, centre: Floats, scale: Floats
) -> Floats:
    """A vector of quantiles by root finding, from a rough centre and scale for each."""
    line, score = support.to_line, normal_score(np.log(p), np.log1p(-p))
    if support.whole:
        # Wilson and Hilferty's gamma quantile is seldom more than a count or two out.
        third = scale / (centre + 0.5) / 3
        guess = (centre + 0.5) * np.maximum(1 - third**2 + score * third, 0) ** 3 - 1
        # The slack keeps a count whose cdf equals p from being passed over by rounding.
        width, score = 0.02 * scale + 0.2, score - 1e-12
    else:
        middle = line.apply(centre)
        width = np.abs(line.apply(centre + np.minimum(scale, (support.upper - centre) / 2)) - middle)
        guess = middle + score * width

    def excess(t: Floats, which: Indices) -> Floats:
        return normal_score(*log_tails(line.inverse(t), which)) - score[which]

    return line.inverse(increasing_root(excess, guess, width, whole=support.whole))
