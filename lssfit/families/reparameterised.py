"""A law under other parameters."""

from collections.abc import Callable
from dataclasses import dataclass

from lssfit.families.domains import Domain
from lssfit.families.law import Average, Law, Moments, Start
from lssfit.families.links import IDENTITY, Link
from lssfit.families.location_scale import LocationScale
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.tails import Tails

Change = Callable[..., tuple[Number, ...]]


@dataclass(frozen=True)
class Reparameterised(Law):
    inner: Law
    forward: Change  # from these parameters to the inner law's; it takes jets
    backward: Change  # from a start of the inner law's, or of `starts_like`, to one in these
    starts_like: Law | None = None
    mu_link: Link = IDENTITY  # takes the inner law's mu to this one's, where they are on different scales
    keeps_location: bool = True

    @property
    def support(self) -> Domain:
        return self.inner.support

    @property
    def inflated_at(self) -> tuple[float, ...]:
        return self.inner.inflated_at

    @property
    def shifts_with_mu(self) -> bool:
        return self.keeps_location and self.inner.shifts_with_mu

    def log_density(self, y: Floats, *theta: Number) -> Number:
        return self.inner.log_density(y, *self.forward(*theta))

    def log_tails(self, y: Floats, *theta: Number) -> Tails:
        return self.inner.log_tails(y, *self.forward(*theta))

    def quantile(self, p: Floats, *theta: Number) -> Floats:
        return self.inner.quantile(p, *self.forward(*theta))

    def moments(self, *theta: Number) -> Moments:
        return self.inner.moments(*self.forward(*theta))

    def centre(self, *theta: Number) -> tuple[Number, Number]:
        return self.inner.centre(*self.forward(*theta))

    def cusp(self, *theta: Number) -> Number:
        return self.inner.cusp(*self.forward(*theta))

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return self.mu_link.apply((self.starts_like or self.inner).rough_mu(y, average))

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        inner = (self.starts_like or self.inner).starts(y, self.mu_link.inverse(mu), average)
        return [self.backward(*start) for start in inner]


@dataclass(frozen=True)
class OnLogScale(Reparameterised):
    """Its mu is the logarithm of the inner law's, which the density then need not take back."""

    def log_density(self, y: Floats, *theta: Number) -> Number:
        assert isinstance(self.inner, LocationScale)
        return self.inner.log_density_about(y, *theta)
