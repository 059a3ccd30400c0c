"""Laws of a variable that an increasing function takes to a simpler one."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from lssfit.families.asymmetric import GumbelOfMinima, LogitBeta
from lssfit.families.law import Law, Moments, integrated_moments
from lssfit.families.symmetric import Normal
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import value_of, where
from lssfit.numerics.special import LOG_2, softplus
from lssfit.numerics.tails import Tails


class Warped(Law):
    base: ClassVar[Law] = Normal()

    @abstractmethod
    def warp(self, y: Number, *theta: Number) -> tuple[Number, Number]:
        """The simpler variable, and the log of its slope."""

    @abstractmethod
    def unwarp(self, w: Floats, *theta: Number) -> Floats: ...

    def base_shape(self, *theta: Number) -> tuple[Number, ...]:
        return ()

    def log_density(self, y: Number, *theta: Number) -> Number:
        w, log_slope = self.warp(y, *theta)
        return self.base.log_density(w, *self.base_shape(*theta)) + log_slope

    def log_tails(self, y: Floats, *theta: Number) -> Tails:
        return self.base.log_tails(self.warp(y, *theta)[0], *self.base_shape(*theta))

    def quantile(self, p: Floats, *theta: Number) -> Floats:
        return self.unwarp(self.base.quantile(p, *self.base_shape(*theta)), *theta)

    def moments(self, *theta: Number) -> Moments:
        def log_density(w: Floats, *own: Floats) -> Floats:
            return self.base.log_density(w, *self.base_shape(*own))

        middle = self.base.centre(*self.base_shape(*theta))[0]
        return integrated_moments(log_density, self.unwarp, (-np.inf, middle, np.inf), *theta)[1:]


def sinh_moments(log_mgf: Callable[[float], Number]) -> tuple[Number, Number]:
    """The mean and variance of sinh X. This takes jets."""
    up, down = log_mgf(1), log_mgf(-1)
    variances = np.exp(2 * up) * np.expm1(log_mgf(2) - 2 * up) + np.exp(2 * down) * np.expm1(log_mgf(-2) - 2 * down)
    return 0.5 * (np.expm1(up) - np.expm1(down)), 0.25 * variances + 0.5 * np.expm1(up + down)


def _log_cosh(x: Number) -> Number:
    return softplus(2 * x) - x - LOG_2


class JohnsonSu(Warped):
    starting_shapes = ((0.0, 2.0), (0.0, 1.0), (1.5, 1.5), (-1.5, 1.5))

    def warp(self, z: Number, skew: Number, power: Number) -> tuple[Number, Number]:
        return skew + power * np.arcsinh(z), np.log(power) - 0.5 * np.log1p(z**2)

    def unwarp(self, w: Floats, skew: Floats, power: Floats) -> Floats:
        return np.sinh((w - skew) / power)

    def moments(self, skew: Number, power: Number) -> Moments:
        shift, half_variance = skew / power, 0.5 / power**2
        return sinh_moments(lambda t: t * t * half_variance - t * shift)


class SinhArcsinh(Warped):
    starting_shapes = ((0.0, 1.0), (0.0, 0.6), (0.6, 0.8), (-0.6, 0.8))

    def warp(self, z: Number, skew: Number, power: Number) -> tuple[Number, Number]:
        inner = power * np.arcsinh(z) - skew
        return np.sinh(inner), _log_cosh(inner) + np.log(power) - 0.5 * np.log1p(z**2)

    def unwarp(self, w: Floats, skew: Floats, power: Floats) -> Floats:
        return np.sinh((np.arcsinh(w) + skew) / power)


class TwoTailedSinhArcsinh(Warped):
    """Each tail has a power of its own."""

    starting_shapes = ((1.0, 1.0), (0.6, 0.6), (0.6, 1.5), (1.5, 0.6))

    def warp(self, z: Number, left: Number, right: Number) -> tuple[Number, Number]:
        s = np.arcsinh(z)
        up, down = np.expm1(right * s), np.expm1(-left * s)
        return 0.5 * (up - down), np.log(right * (1 + up) + left * (1 + down)) - 0.5 * np.log1p(z**2) - LOG_2

    def unwarp(self, w: Floats, left: Floats, right: Floats) -> Floats:
        own, other, s = np.where(w < 0, left, right), np.where(w < 0, right, left), 0.0
        for _ in range(25):  # Newton's method on a concave function, which climbs to the root from 0.
            fading = np.expm1(-other * s)
            total = 2 * np.abs(w) + fading
            s = s - (own * s - np.log1p(total)) / (own + other * (1 + fading) / (1 + total))
        return np.copysign(np.sinh(s), w)


class JonesFaddy(Warped):
    """A skew t whose tails have the powers 2a and 2b. The shapes are a skew, and 2 / (a + b)."""

    base = LogitBeta()
    starting_shapes = ((0.0, 0.2), (0.0, 0.8), (0.4, 0.3), (-0.4, 0.3))

    def base_shape(self, skew: Number, weight: Number) -> tuple[Number, ...]:
        logit = 2 * np.arcsinh(skew / np.sqrt(2 * weight))
        return 2 * np.exp(-softplus(-logit)) / weight, 2 * np.exp(-softplus(logit)) / weight

    def warp(self, z: Number, skew: Number, weight: Number) -> tuple[Number, Number]:
        return 2 * np.arcsinh(z * np.sqrt(0.5 * weight)), LOG_2 - 0.5 * np.log(2 / weight + z**2)

    def unwarp(self, w: Floats, skew: Floats, weight: Floats) -> Floats:
        return np.sqrt(2 / weight) * np.sinh(w / 2)

    def moments(self, skew: Floats, weight: Floats) -> Moments:
        shape = self.base_shape(skew, weight)
        mean, variance = sinh_moments(lambda t: self.base.log_mgf(t / 2, *shape))
        return np.sqrt(2 / weight) * mean, 2 / weight * variance


class BoundedGumbel(Warped):
    """1 + shape × Z is a Weibull variable, so Z is above −1 / shape."""

    base = GumbelOfMinima()
    starting_shapes = ((0.03,), (0.15,), (0.3,), (0.6,))

    def warp(self, z: Number, shape: Number) -> tuple[Number, Number]:
        log_weibull, inside = np.log1p(shape * z), value_of(shape) * value_of(z) > -1
        return where(inside, log_weibull / shape, -np.inf), where(inside, -log_weibull, 0.0)

    def unwarp(self, w: Floats, shape: Floats) -> Floats:
        return np.expm1(shape * w) / shape

    def moments(self, shape: Floats) -> Moments:
        once, twice = self.base.log_mgf(shape), self.base.log_mgf(2 * shape)
        gumbel, small = self.base.moments(), shape < 1e-5
        variance = np.exp(2 * once) * np.expm1(twice - 2 * once) / shape**2
        return np.where(small, gumbel[0], np.expm1(once) / shape), np.where(small, gumbel[1], variance)
