"""A family as users know it: a law under a name, with named parameters and their links."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lssfit.families.domains import Domain
from lssfit.families.law import Law
from lssfit.families.links import Link, saturated
from lssfit.numerics.arrays import Number
from lssfit.numerics.jets import value_of

PARAMETERS = ("mu", "sigma", "nu", "tau")


@dataclass(frozen=True)
class Limit:
    """An end of a parameter's range towards which the likelihood can level off."""

    reached: float  # A value that data cannot tell from the end.
    upward: bool
    meaning: str = ""  # completes "In that limit BCT is …"
    sharp: bool = False  # Whether the density there has an edge, on which flexible terms can overfit without bound.
    rival_from: float | None = None  # A maximum beyond this value may be only local, with a higher one at the limit.
    per: str | None = None  # For a parameter with units: another, as a multiple of which it is judged.

    def is_reached(self, name: str, ranges: Mapping[str, tuple[float, float]]) -> list[bool]:
        """By the parameter's lowest value, and by its highest."""
        values = np.divide(ranges[name], ranges[self.per] if self.per else 1)
        return (values > self.reached if self.upward else values < self.reached).tolist()

    def nearing(self, share: float) -> float:
        """A value so far along the way to `reached`."""
        return self.reached * share if abs(self.reached) > 1 else self.reached / share

    def has_rival(self, value: float) -> bool:
        return self.rival_from is not None and (value > self.rival_from) == self.upward


@dataclass(frozen=True)
class Parameter:
    domain: Domain
    link: Link
    limits: tuple[Limit, ...] = ()
    estimated: bool = True
    default: float | None = None  # for one that is not estimated

    def at(self, eta: Number) -> Number:
        """The parameter's value at a linear predictor, or NaN where that is outside its range."""
        bounded = self.link is self.domain.to_line
        theta = self.link.inverse(saturated(eta) if bounded and self._is_shape else eta)
        if not bounded:
            valid = self.domain.contains(value_of(theta))
            if not np.all(valid):
                return theta + np.where(valid, 0.0, np.nan)
        return theta

    @cached_property
    def _is_shape(self) -> bool:
        return not self.link.has_units and any(limit.per is None for limit in self.limits)


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    law: Law
    parameters: Mapping[str, Parameter]
    searches: int = 1  # From how many starts to climb, because it can have several local maxima.
    same_as: str | None = None

    @property
    def support(self) -> Domain:
        return self.law.support
