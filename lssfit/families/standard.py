"""Symmetric distributions with no location or scale, from which families are built."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import special

from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import Jet
from lssfit.numerics.special import HALF_LOG_2PI, LOG_2, log_gamma, log_gamma_half_step
from lssfit.numerics.tails import Tails, far_gamma_upper, gauss_fraction, log_gamma_upper, mended

_DIFFERENCE_STEP = 1e-4


@dataclass(frozen=True)
class Standard(ABC):
    starting_shape: ClassVar[tuple[float, ...]] = ()

    @abstractmethod
    def log_density(self, z: Number, *shape: Number) -> Number: ...

    @abstractmethod
    def log_tail(self, z: Floats, *shape: Number) -> Floats:
        """log P(Z > z), for z ≥ 0."""

    @abstractmethod
    def tail_point(self, p: Floats, *shape: Number) -> Floats:
        """The z ≥ 0 at which P(Z > z) = p."""

    def variance(self, *shape: Number) -> Number:
        return 1.0

    def tail_index(self, *shape: Number) -> Number:
        """Moments exist below this order."""
        return np.inf

    def rounded(self, width: float) -> Standard:
        return self

    def cusp(self, *shape: Number) -> tuple[Number, Number, Number] | None:
        """How far there is a cusp (0 to 1), and the expected information for location and for log scale."""
        return None

    def log_tail_in_bulk(self, z: Floats, *shape: Number) -> Floats:
        """`log_tail` for long vectors of one length, by whatever is quickest for those."""
        return self.log_tail(z, *shape)

    def log_tails(self, z: Floats, *shape: Number) -> Tails:
        near = self.log_tail(np.abs(z), *shape)
        rest = np.log1p(-np.exp(near))
        negative = z < 0
        return np.where(negative, near, rest), np.where(negative, rest, near)

    def quantile(self, p: Floats, *shape: Number) -> Floats:
        return np.copysign(self.tail_point(np.minimum(p, 1 - p), *shape), p - 0.5)

    def tail_jet(self, z: Floats, *shape: Number, vary_shape: bool) -> Jet:
        """P(Z > z) with its partials in z (0) and the shape (1).

        Those in z follow from the density. The shape's have no closed form and are central differences.
        """
        varied = [Jet.variable(value, 1) for value in shape] if vary_shape else shape
        # The tail is always the exact one, so its slope must be too.
        density = np.exp(self.rounded(0).log_density(Jet.variable(z, 0), *varied))
        log_tail = Jet(self.log_tail_in_bulk(z, *shape), {}, {})
        if vary_shape:
            step = _DIFFERENCE_STEP * shape[0]
            below, above = self.log_tail_in_bulk(z, shape[0] - step), self.log_tail_in_bulk(z, shape[0] + step)
            log_tail.first[1] = (above - below) / (2 * step)
            log_tail.second[1, 1] = (above - 2 * log_tail.value + below) / step**2
        tail = log_tail.exp()
        tail.logarithm = None
        tail.first[0] = -density.value
        tail.second.update({(0, i): -partial for i, partial in density.first.items()})
        return tail


class Normal(Standard):
    def log_density(self, z: Number) -> Number:
        return -0.5 * z**2 - HALF_LOG_2PI

    def log_tail(self, z: Floats) -> Floats:
        return special.log_ndtr(-z)

    def tail_point(self, p: Floats) -> Floats:
        return -special.ndtri(p)


class Student(Standard):
    starting_shape = (10.0,)

    def log_density(self, z: Number, df: Number) -> Number:
        half = 0.5 * df
        return (log_gamma_half_step(half) - HALF_LOG_2PI) - (half + 0.5) * np.log1p(z**2 / df)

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

    def variance(self, df: Floats) -> Floats:
        return np.where(df > 2, df / (df - 2), np.nan)

    def tail_index(self, df: Floats) -> Floats:
        return df


@dataclass(frozen=True)
class PowerExponential(Standard):
    """Density proportional to exp(−|z / c|^power), with c such that the variance is 1."""

    cusp_width: float = 0.0

    starting_shape = (2.0,)

    def log_density(self, z: Number, power: Number) -> Number:
        inverse = 1 / power
        log_gamma_1, log_gamma_3 = log_gamma(inverse), log_gamma(3 * inverse)
        log_c_squared = log_gamma_1 - log_gamma_3
        constant = np.log(power) - 0.5 * log_c_squared - log_gamma_1 - LOG_2
        return constant - np.exp(0.5 * power * (np.log(z**2 + self.cusp_width**2) - log_c_squared))

    def log_tail(self, z: Floats, power: Floats) -> Floats:
        inverse, ratio = 1 / power, z / self._scale(power)
        gamma = ratio**power
        # With a large power the gamma variable underflows over most of the range, where the density is flat.
        flat = np.log1p(-ratio / special.gamma(1 + inverse))
        return np.where(gamma < 1e-30, flat, log_gamma_upper(inverse, gamma)) - LOG_2

    def log_tail_in_bulk(self, z: Floats, power: Floats) -> Floats:
        gamma = (z / self._scale(power)) ** power
        result, far = np.empty(z.size), (gamma > 5 + 2 / power) & (gamma < np.inf)
        result[far] = far_gamma_upper(1 / power[far], gamma[far]) - LOG_2
        result[~far] = self.log_tail(z[~far], power[~far])
        return result

    def tail_point(self, p: Floats, power: Floats) -> Floats:
        inverse = 1 / power
        gamma = special.gammainccinv(inverse, 2 * p)
        return self._scale(power) * np.where(gamma < 1e-30, (1 - 2 * p) * special.gamma(1 + inverse), gamma**inverse)

    def rounded(self, width: float) -> Standard:
        return replace(self, cusp_width=width)

    def cusp(self, power: Number) -> tuple[Number, Number, Number]:
        # Below 2 the curvature at 0 is infinite. The share fades in, so that nothing jumps while the power moves.
        share = np.clip((2 - power) * 5, 0, 1)
        power = np.clip(power, 0.55, 2)  # The information for location is infinite from 0.5 down.
        logs = special.gammaln(2 - 1 / power) + special.gammaln(3 / power) - 2 * special.gammaln(1 / power)
        return share, power**2 * np.exp(logs), power

    @staticmethod
    def _scale(power: Floats) -> Floats:
        return np.exp(0.5 * (special.gammaln(1 / power) - special.gammaln(3 / power)))
