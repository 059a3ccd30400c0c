"""Two ways to skew a symmetric law: splice two halves, or tilt it by a cdf."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from lssfit.families.law import ARCSINH, Law, Moments, flattened
from lssfit.families.links import IDENTITY, Link
from lssfit.families.symmetric import Cusped, Normal, Student, Symmetric
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.integrals import log_integral
from lssfit.numerics.jets import value_of, where
from lssfit.numerics.special import LOG_2, log_sum
from lssfit.numerics.tails import Tails, both_tails, log_one_less

_ABRUPT_POWER = 4
Side = tuple[Number, ...]  # the log of a half's scale, then its shapes


@dataclass(frozen=True)
class Spliced(Law):
    """Two halves of a symmetric law, joined so that the density is continuous at 0."""

    base: Symmetric

    @abstractmethod
    def sides(self, *shape: Number) -> tuple[Side, Side]: ...

    def _log_areas(self, sides: tuple[Side, Side]) -> tuple[Number, Number, Number]:
        """Twice that of each half, and of both, under a peak of height 1."""
        left, right = (log_scale - self.base.log_peak(*own) for log_scale, *own in sides)
        return left, right, log_sum(left, right)

    def log_density(self, z: Number, *shape: Number) -> Number:
        sides = self.sides(*shape)
        log_scale, *own = _chosen(value_of(z) < 0, sides)
        return self.base.log_fall(z * np.exp(-log_scale), *own) - (self._log_areas(sides)[2] - LOG_2)

    def log_tails(self, z: Floats, *shape: Number) -> Tails:
        sides = self.sides(*shape)
        (left, right, total), (log_scale, *own) = self._log_areas(sides), _chosen(z < 0, sides)
        near = self.base.log_tail(np.abs(z) * np.exp(-log_scale), *own) + LOG_2
        return both_tails(near + (np.where(z < 0, left, right) - total), z < 0)

    def quantile(self, p: Floats, *shape: Number) -> Floats:
        sides = self.sides(*shape)
        left, right, total = self._log_areas(sides)
        below = p < np.exp(left - total)
        log_scale, *own = _chosen(below, sides)
        share = np.where(below, p * np.exp(total - left), (1 - p) * np.exp(total - right))
        return np.where(below, -1, 1) * np.exp(log_scale) * self.base.tail_point(np.minimum(share, 1) / 2, *own)

    def moments(self, *shape: Number) -> Moments:
        mean, variance = self.moments_if_finite(*shape)
        index = np.minimum(*(self.base.tail_index(*own) for _, *own in self.sides(*shape)))
        return np.where(index > 1, mean, np.nan), np.where(index > 2, variance, np.nan)

    def moments_if_finite(self, *shape: Number) -> tuple[Number, Number]:
        """This takes jets."""
        sides = self.sides(*shape)
        *areas, total = self._log_areas(sides)
        mean = square = 0.0
        for sign, area, (log_scale, *own) in zip((-1, 1), areas, sides, strict=True):
            mean = mean + sign * np.exp(area - total + log_scale) * self.base.mean_size(*own)
            square = square + np.exp(area - total + 2 * log_scale) * self.base.variance(*own)
        return mean, square - mean**2

    def cusp(self, *shape: Number) -> Number:
        return np.maximum(*(self.base.cusp(*own) for _, *own in self.sides(*shape)))


def _chosen(left: Number, sides: tuple[Side, Side]) -> list[Number]:
    return [a if a is b else where(left, a, b) for a, b in zip(*sides, strict=True)]


class TwoScales(Spliced):
    """The right half is stretched by `skew`, and the left half shrunk by it."""

    @property
    def starting_shapes(self) -> tuple[tuple[float, ...], ...]:  # type: ignore[override]
        return tuple((skew, *own) for own in self.base.starting_shapes for skew in (1, 1.5, 1 / 1.5, 4, 1 / 4))

    def sides(self, skew: Number, *shape: Number) -> tuple[Side, Side]:
        return (-np.log(skew), *shape), (np.log(skew), *shape)


class TwoShapes(Spliced):
    @property
    def starting_shapes(self) -> tuple[tuple[float, ...], ...]:  # type: ignore[override]
        return tuple((*left, *right) for left in self.base.starting_shapes for right in self.base.starting_shapes)

    def sides(self, left: Number, right: Number) -> tuple[Side, Side]:
        return (0.0, left), (0.0, right)

    def log_density(self, z: Number, left: Number, right: Number) -> Number:
        density = super().log_density(z, left, right)
        if not (isinstance(self.base, Cusped) and self.base.cusp_width):
            return density
        # Rounding lowers each half by its own amount, and the two must still meet.
        gap = self.base.log_fall(0.0, left) - self.base.log_fall(0.0, right)
        return density + gap * np.where(value_of(z) < 0, -0.5, 0.5)


@dataclass(frozen=True)
class Tilted(Law):
    """Azzalini's construction: twice a symmetric density, times a cdf at `skew` × an odd function of z."""

    base: Symmetric

    @property
    def starting_shapes(self) -> tuple[tuple[float, ...], ...]:  # type: ignore[override]
        # Never a skew of 0, where the likelihood is level though it is no maximum.
        return tuple((skew, *own) for own in self.base.starting_shapes for skew in (1, -1, 4, -4))

    @property
    def line(self) -> Link:
        return ARCSINH if isinstance(self.base, Student) else IDENTITY

    def log_tilt(self, z: Number, skew: Number, *shape: Number) -> Number:
        return self.base.log_cdf(skew * z, *shape)

    def log_density(self, z: Number, skew: Number, *shape: Number) -> Number:
        return self.base.log_density(z, *shape) + self.log_tilt(z, skew, *shape) + LOG_2

    def _shoulder(self, skew: Floats, *shape: Floats) -> Number:
        """Where a high power makes the thinned density drop abruptly. Quadrature is quick only if it starts there."""
        if not isinstance(self.base, Cusped):
            return 0.0
        return np.where(shape[0] > _ABRUPT_POWER, 1 / np.maximum(self._stretch(skew, *shape), 1), 0)

    def _stretch(self, skew: Floats, power: Floats) -> Floats:
        return np.abs(skew)

    def log_tails(self, z: Floats, skew: Floats, *shape: Floats) -> Tails:
        # Only the thinned tail is integrated. With its mirror image it makes up twice the symmetric law's.
        start = np.maximum(np.abs(z), self._shoulder(skew, *shape))
        thin = self.log_mass_beyond(start, np.inf, -np.abs(skew), *shape)
        if (start > np.abs(z)).any():
            thin = np.logaddexp(thin, self.log_mass_beyond(start, np.abs(z), -np.abs(skew), *shape))
        both = self.base.log_tail(np.abs(z), *shape) + LOG_2
        thickened = (z < 0) == (skew < 0)
        beyond = np.where(thickened, both + log_one_less(np.fmin(thin - both, 0)), thin)
        rest = np.where(thickened, np.logaddexp(log_one_less(both), thin), log_one_less(thin))
        return np.where(z < 0, beyond, rest), np.where(z < 0, rest, beyond)

    def centre(self, skew: Floats, *shape: Floats) -> tuple[Number, Number]:
        quartile = self.base.tail_point(np.array(0.25), *shape)
        return quartile * np.tanh(skew), quartile

    def moments(self, skew: Floats, *shape: Floats) -> Moments:
        def weighted(t: Floats, *own: Floats) -> Floats:
            mass = self.log_density_on_line(t, *own)
            return np.array([mass, mass + np.log(np.minimum(self.line.inverse(t), 1e300))])

        form, (start, end, *flat) = flattened(0.0, np.inf, -np.abs(skew), *shape)
        thin = np.exp(log_integral(weighted, start, end, flat)[1]).reshape(form)
        exists, square = self.base.moments(*shape)
        mean = exists + np.sign(skew) * (self.base.mean_size(*shape) - 2 * thin)
        return mean, square - mean**2

    def cusp(self, skew: Number, *shape: Number) -> Number:
        return self.base.cusp(*shape)


class ScaleMixedTilt(Tilted):
    """A skew normal variable divided by the root of a gamma one. Its base is Student's t."""

    def log_tilt(self, z: Number, skew: Number, df: Number) -> Number:
        return self.base.log_cdf(skew * z * np.sqrt((df + 1) / (df + z**2)), df + 1)


@dataclass(frozen=True)
class NormalTilt(Tilted):
    """Tilts by the normal cdf, at the signed root of twice the fall in log-density."""

    base: Cusped

    def _stretch(self, skew: Floats, power: Floats) -> Floats:
        return np.abs(skew) ** (2 / power)

    def log_tilt(self, z: Number, skew: Number, power: Number) -> Number:
        log_size = self.base.log_size(where(value_of(z) == 0, z + 1e-150, z))
        return Normal().log_cdf(skew * z * np.exp((0.5 * power - 1) * log_size + LOG_2 / 2))
