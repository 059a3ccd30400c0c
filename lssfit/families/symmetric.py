"""Symmetric laws with no location or scale, from which families are built."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from lssfit.families.law import Law, Moments
from lssfit.numerics.arrays import Floats, Number, spread
from lssfit.numerics.jets import Jet, compose, value_of, where
from lssfit.numerics.special import (
    HALF_LOG_2PI,
    LOG_2,
    log_gamma,
    log_gamma_half_step,
    log_normal_cdf,
    log_rising,
    softplus,
)
from lssfit.numerics.tails import (
    Tails,
    both_tails,
    far_gamma_upper,
    gauss_fraction,
    log_gamma_upper,
    log_logit_beta_tails,
    logit_beta_quantile,
    mended,
)

_DIFFERENCE_STEP = 1e-4


class Symmetric(Law):
    @abstractmethod
    def log_peak(self, *shape: Number) -> Number:
        """The log-density at 0."""

    @abstractmethod
    def log_fall(self, z: Number, *shape: Number) -> Number:
        """The log-density less that at 0."""

    @abstractmethod
    def log_tail(self, z: Floats, *shape: Number) -> Floats:
        """log P(Z > z), for z ≥ 0."""

    @abstractmethod
    def tail_point(self, p: Floats, *shape: Number) -> Floats:
        """The z ≥ 0 at which P(Z > z) = p."""

    @abstractmethod
    def variance(self, *shape: Number) -> Number: ...

    def mean_size(self, *shape: Number) -> Number:
        """E|Z|. Needed of a law that is skewed."""
        raise NotImplementedError

    def tail_index(self, *shape: Number) -> Number:
        """Moments exist below this order."""
        return np.inf

    def log_density(self, z: Number, *shape: Number) -> Number:
        return self.log_fall(z, *shape) + self.log_peak(*shape)

    def log_tails(self, z: Floats, *shape: Number) -> Tails:
        return both_tails(self.log_tail(np.abs(z), *shape), z < 0)

    def quantile(self, p: Floats, *shape: Number) -> Floats:
        return np.copysign(self.tail_point(np.minimum(p, 1 - p), *shape), p - 0.5)

    def moments(self, *shape: Number) -> Moments:
        index = self.tail_index(*shape)
        return np.where(index > 1, 0, np.nan), np.where(index > 2, self.variance(*shape), np.nan)

    def log_tail_in_bulk(self, z: Floats, *shape: Number) -> Floats:
        """`log_tail` for long vectors of one length, by whatever is quickest for those."""
        return self.log_tail(z, *shape)

    def log_tail_jet(self, z: Floats, *shape: Number, vary_shape: bool) -> Jet:
        """`log_tail_in_bulk` with its partials in z (0) and the shape (1).

        Those in z follow from the density. The shape's have no closed form and are central differences.
        """
        varied = [Jet.variable(value, 1) for value in shape] if vary_shape else shape
        # The tail is always the exact one, so its slope must be too.
        density = self.rounded(0).log_density(Jet.variable(z, 0), *varied)
        tail = Jet(self.log_tail_in_bulk(z, *shape), {}, {})
        hazard = np.exp(density.value - tail.value)
        tail.first[0], tail.second[0, 0] = -hazard, -hazard * (density.first[0] + hazard)
        if vary_shape:
            step = _DIFFERENCE_STEP * shape[0]
            below, above = self.log_tail_in_bulk(z, shape[0] - step), self.log_tail_in_bulk(z, shape[0] + step)
            tail.first[1], tail.second[1, 1] = (above - below) / (2 * step), (above - 2 * tail.value + below) / step**2
            tail.second[0, 1] = hazard * (tail.first[1] - density.first[1])
        return tail

    def log_cdf(self, z: Number, *shape: Number) -> Number:
        """This takes jets."""
        if Jet not in map(type, (z, *shape)):
            return self.log_tails(z, *shape)[0]
        size, *values = spread(np.clip(np.abs(value_of(z)), 1e-30, None), *map(value_of, shape))
        tail = self.log_tail_jet(size, *values, vary_shape=Jet in map(type, shape))
        empty = tail.value < -700  # Its partials may have overflowed.
        return compose(where(value_of(z) < 0, tail, where(empty, 0.0, np.log1p(-np.exp(tail)))), [np.abs(z), *shape])


class Normal(Symmetric):
    def log_peak(self) -> Number:
        return -HALF_LOG_2PI

    def log_fall(self, z: Number) -> Number:
        return -0.5 * z**2

    def log_tail(self, z: Floats) -> Floats:
        return special.log_ndtr(-z)

    def log_cdf(self, z: Number) -> Number:
        return log_normal_cdf(z)

    def normal_score(self, z: Floats, *_: Number) -> Floats:
        return z

    def tail_point(self, p: Floats) -> Floats:
        return -special.ndtri(p)

    def variance(self) -> Number:
        return 1.0

    def mean_size(self) -> Number:
        return (2 / np.pi) ** 0.5

    def log_mgf(self, t: Number) -> Number:
        return t**2 / 2


class Logistic(Symmetric):
    def log_peak(self) -> Number:
        return -2 * LOG_2

    def log_fall(self, z: Number) -> Number:
        return z - 2 * (softplus(z) - LOG_2)

    def log_tail(self, z: Floats) -> Floats:
        return -softplus(z)

    def tail_point(self, p: Floats) -> Floats:
        return -special.logit(p)

    def variance(self) -> Number:
        return np.pi**2 / 3


class Student(Symmetric):
    starting_shapes = ((10.0,), (2.5,))

    def log_peak(self, df: Number) -> Number:
        return log_gamma_half_step(0.5 * df) - HALF_LOG_2PI

    def log_fall(self, z: Number, df: Number) -> Number:
        return (-0.5 * df - 0.5) * np.log1p(z**2 / df)

    def log_tail(self, z: Floats, df: Floats) -> Floats:
        return mended(np.log(special.stdtr(df, -z)), self._far_tail, z, df)

    def log_tail_in_bulk(self, z: Floats, df: Floats) -> Floats:
        result, far = np.empty(z.size), z > 4
        result[far], result[~far] = self._far_tail(z[far], df[far]), self.log_tail(z[~far], df[~far])
        return result

    def _far_tail(self, z: Floats, df: Floats) -> Floats:
        excess = np.maximum(z * 1e-100, 1)  # Out there the tail is a pure power, and z² would overflow.
        z = z / excess
        mills_ratio = (1 / z + z / df) * gauss_fraction(np.full(z.size, 0.5), df / 2, df / z**2)
        return self.log_density(z, df) + np.log(mills_ratio) - df * np.log(excess)

    def tail_point(self, p: Floats, df: Floats) -> Floats:
        return np.abs(special.stdtrit(df, p))

    def variance(self, df: Number) -> Number:
        return df / (df - 2)

    def mean_size(self, df: Number) -> Number:
        return 2 * df / (df - 1) * np.exp(self.log_peak(df))

    def tail_index(self, df: Floats) -> Floats:
        return df


@dataclass(frozen=True)
class Cusped(Symmetric):
    """A law that falls with a power of |z|. That is its last shape, and below 2 the curvature at 0 is infinite."""

    cusp_width: float = 0.0

    def rounded(self, width: float) -> Self:
        return replace(self, cusp_width=width)

    def cusp(self, *shape: Number) -> Number:
        return np.clip((2 - shape[-1]) * 5, 0, 1)  # It fades in, so that nothing jumps while the power moves.

    def log_size(self, z: Number) -> Number:
        return 0.5 * np.log(z**2 + self.cusp_width**2)


class Subbotin(Cusped):
    """Density proportional to exp(−|z|^power)."""

    starting_shapes = ((2.0,), (1.2,))

    def log_unit(self, power: Number) -> Number:
        return 0.0

    def log_peak(self, power: Number) -> Number:
        return -log_gamma(1 + 1 / power) - self.log_unit(power) - LOG_2

    def log_fall(self, z: Number, power: Number) -> Number:
        return -np.exp(power * (self.log_size(z) - self.log_unit(power)))

    def log_tail(self, z: Floats, power: Floats) -> Floats:
        inverse, ratio = 1 / power, z * np.exp(-self.log_unit(power))
        gamma = ratio**power
        # With a large power the gamma variable underflows over most of the range, where the density is flat.
        flat = np.log1p(-ratio / special.gamma(1 + inverse))
        return np.where(gamma < 1e-30, flat, log_gamma_upper(inverse, gamma)) - LOG_2

    def log_tail_in_bulk(self, z: Floats, power: Floats) -> Floats:
        gamma = (z * np.exp(-self.log_unit(power))) ** power
        result, far = np.empty(z.size), (gamma > 5 + 2 / power) & (gamma < np.inf)
        result[far] = far_gamma_upper(1 / power[far], gamma[far]) - LOG_2
        result[~far] = self.log_tail(z[~far], power[~far])
        return result

    def tail_point(self, p: Floats, power: Floats) -> Floats:
        inverse = 1 / power
        # SciPy inverts the lower tail several times as fast, and away from the far end that has enough digits.
        shape, tail = spread(inverse, 2 * p)
        gamma, near = np.empty(tail.shape), tail > 0.1
        gamma[near], gamma[~near] = (
            special.gammaincinv(shape[near], 1 - tail[near]),
            special.gammainccinv(shape[~near], tail[~near]),
        )
        plain = np.where(gamma < 1e-30, (1 - 2 * p) * special.gamma(1 + inverse), gamma**inverse)
        return np.exp(self.log_unit(power)) * plain

    def variance(self, power: Floats) -> Number:
        return np.exp(2 * self.log_unit(power) + special.gammaln(3 / power) - special.gammaln(1 / power))

    def mean_size(self, power: Floats) -> Number:
        return np.exp(self.log_unit(power) + special.gammaln(2 / power) - special.gammaln(1 / power))

    def mu_information(self, power: Number) -> Number:
        power = np.clip(power, 0.55, 2)  # It is infinite from 0.5 down.
        return power**2 * np.exp(special.gammaln(2 - 1 / power) - special.gammaln(1 / power) - 2 * self.log_unit(power))


class PowerExponential(Subbotin):
    """The same, scaled to a variance of 1."""

    def log_unit(self, power: Number) -> Number:
        inverse = 1 / power
        return 0.5 * (log_gamma(inverse) - log_gamma(3 * inverse))


class GeneralisedT(Cusped):
    """|Z|^power / size is the odds of a beta variable."""

    starting_shapes = ((5.0, 2.0), (1.2, 2.0), (5.0, 1.2), (0.8, 5.0))

    def log_peak(self, size: Number, power: Number) -> Number:
        return log_rising(size, 1 / power) - log_gamma(1 + 1 / power) - LOG_2

    def log_fall(self, z: Number, size: Number, power: Number) -> Number:
        return -(size + 1 / power) * softplus(power * self.log_size(z) - np.log(size))

    def log_tail(self, z: Floats, size: Floats, power: Floats) -> Floats:
        return log_logit_beta_tails(1 / power, size, power * np.log(z) - np.log(size))[1] - LOG_2

    def tail_point(self, p: Floats, size: Floats, power: Floats) -> Floats:
        return np.exp((logit_beta_quantile(1 / power, size, 1 - 2 * p, 2 * p) + np.log(size)) / power)

    def variance(self, size: Floats, power: Floats) -> Floats:
        return np.exp(log_rising(size, -2 / power) + special.gammaln(3 / power) - special.gammaln(1 / power))

    def tail_index(self, size: Floats, power: Floats) -> Floats:
        return size * power


class NormalExponentialT(Symmetric):
    """Normal up to `near`, exponential from there to `far`, and a power beyond. The two are never estimated."""

    starting_shapes = ((1.5, 2.0),)

    def objection(self, near: float, far: float) -> str | None:
        return "tau must be at least nu, and their product above 1" if far < near or near * far <= 1 else None

    def log_fall(self, z: Number, near: Floats, far: Floats) -> Number:
        size = np.abs(z)
        outer = where(value_of(size) > far, far * (1 + np.log(size / far)), size)
        return where(value_of(size) > near, near * (near / 2 - outer), -0.5 * z**2)

    def _areas(self, near: Floats, far: Floats) -> tuple[Floats, Floats, Floats]:
        """Under the kernel: beyond `far`, beyond `near`, and beyond 0."""
        at_near, at_far = np.exp(-(near**2) / 2), np.exp(near * (near / 2 - far))
        beyond_far = at_far * far / (near * far - 1)
        beyond_near = beyond_far + (at_near - at_far) / near
        return beyond_far, beyond_near, beyond_near + np.exp(HALF_LOG_2PI) * (0.5 - special.ndtr(-near))

    def log_peak(self, near: Floats, far: Floats) -> Number:
        return -np.log(2 * self._areas(near, far)[2])

    def log_tail(self, z: Floats, near: Floats, far: Floats) -> Floats:
        (beyond_far, beyond_near, half), fall = self._areas(near, far), self.log_fall(z, near, far)
        inner = beyond_near + np.exp(HALF_LOG_2PI) * (special.ndtr(-z) - special.ndtr(-near))
        middle = beyond_far - np.exp(fall) * np.expm1(near * (z - far)) / near
        logs = np.where(z > far, fall + np.log(z / (near * far - 1)), np.log(np.where(z > near, middle, inner)))
        return logs - np.log(2 * half)

    def tail_point(self, p: Floats, near: Floats, far: Floats) -> Floats:
        beyond_far, beyond_near, half = self._areas(near, far)
        area = 2 * half * p
        inner = -special.ndtri((area - beyond_near) * np.exp(-HALF_LOG_2PI) + special.ndtr(-near))
        middle = near / 2 - np.log(near * (area - beyond_far) + np.exp(near * (near / 2 - far))) / near
        outer = far * (beyond_far / area) ** (1 / (near * far - 1))
        return np.where(area < beyond_far, outer, np.where(area < beyond_near, middle, inner))

    def variance(self, near: Floats, far: Floats) -> Floats:
        def exponential_beyond(z: Floats) -> Floats:
            return np.exp(near * (near / 2 - z)) * ((z + 1 / near) ** 2 + near**-2) / near

        inner = np.exp(HALF_LOG_2PI) * (0.5 - special.ndtr(-near)) - near * np.exp(-(near**2) / 2)
        outer = np.exp(near * (near / 2 - far)) * far**3 / (near * far - 3)
        return (inner + exponential_beyond(near) - exponential_beyond(far) + outer) / self._areas(near, far)[2]

    def tail_index(self, near: Floats, far: Floats) -> Floats:
        return near * far - 1
