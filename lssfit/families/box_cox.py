"""Box-Cox families: ((y / mu)^nu − 1) / (nu sigma) is a standard variable, truncated so that y is positive."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from lssfit.families.domains import POSITIVE, Domain
from lssfit.families.law import Average, Law, Moments, Start
from lssfit.families.symmetric import Symmetric
from lssfit.numerics.arrays import Floats, Number, spread
from lssfit.numerics.exponential_moments import exponential_moments
from lssfit.numerics.jets import Jet, compose, value_of
from lssfit.numerics.special import exprel, log_complement
from lssfit.numerics.tails import Tails

_LOG_ROUNDING = -37.0
# Nearer the truncation point than this, a difference of two tails has lost its digits and the density is level.
_SLIVER = 1e-5


@dataclass(frozen=True)
class BoxCox(Law):
    standard: Symmetric

    @property
    def support(self) -> Domain:
        return POSITIVE

    def log_density(self, y: Floats, mu: Number, sigma: Number, nu: Number, *shape: Number) -> Number:
        log_y = np.log(y)
        untruncated = self._log_ratio_density(log_y - np.log(mu), sigma, nu, *shape)
        return untruncated - log_y - self._log_kept(sigma * nu, *shape)

    def _log_ratio_density(self, log_ratio: Number, sigma: Number, nu: Number, *shape: Number) -> Number:
        """The density of log(y / mu), but for the truncation."""
        power = nu * log_ratio
        return self.standard.log_density(log_ratio * exprel(power) / sigma, *shape) + (power - np.log(sigma))

    def _log_kept(self, skew: Number, *shape: Number) -> Number:
        """The log of the standard variable's mass inside the truncation point, 1 / |sigma nu|."""
        arguments = (skew, *shape)
        if Jet not in map(type, arguments):
            return np.log1p(-np.exp(self.standard.log_tail(1 / np.abs(skew), *shape)))
        signed, *shapes = spread(*map(value_of, arguments))
        edge = 1 / np.abs(signed)
        matters = self.standard.log_density(edge, *shapes) + np.log1p(edge) > _LOG_ROUNDING
        if not matters.any():
            return 0.0
        vary_shape = any(isinstance(value, Jet) for value in shape)
        tail = self.standard.log_tail_jet(edge[matters], *(value[matters] for value in shapes), vary_shape=vary_shape)
        local_edge = np.sign(signed[matters]) / Jet.variable(signed[matters], 0)
        local_shape = [Jet.variable(0.0, 1)] if vary_shape else []
        kept = np.log1p(-np.exp(compose(tail, [local_edge, *local_shape])))
        return compose(kept.scattered(matters), arguments)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats, nu: Floats, *shape: Floats) -> Tails:
        # With w = ±z, the truncation is always at w = −edge.
        log_ratio, edge = np.log(y / mu), 1 / np.abs(sigma * nu)
        flipped = nu < 0
        w = log_ratio * special.exprel(nu * log_ratio) / np.where(flipped, -sigma, sigma)
        below, above = self.standard.log_tails(w, *shape)
        cut = self.standard.log_tail(edge, *shape)
        excess = np.fmax(below - cut, 0)  # NaN, and so 0, if both tails are empty
        between = below + log_complement(-excess)
        sliver = excess < _SLIVER
        if sliver.any():
            log_gap = np.log(edge) + nu * log_ratio
            level = self.standard.log_density(edge - np.exp(log_gap) / 2, *shape)
            between = np.where(sliver & (nu != 0), log_gap + level, between)
        kept = np.log1p(-np.exp(cut))
        return np.where(flipped, above, between) - kept, np.where(flipped, between, above) - kept

    def quantile(self, p: Floats, mu: Floats, sigma: Floats, nu: Floats, *shape: Floats) -> Floats:
        edge, flipped = 1 / np.abs(sigma * nu), nu < 0
        cut = np.exp(self.standard.log_tail(edge, *shape))
        rest, kept = 1 - p, 1 - cut
        between, above = np.where(flipped, rest, p) * kept, np.where(flipped, p, rest) * kept
        below = cut + between
        w = np.copysign(self.standard.tail_point(np.minimum(np.minimum(below, above), 0.5), *shape), below - above)
        log_ratio = np.where(nu == 0, sigma * w, np.log1p(w / edge) / nu)
        sliver = between < _SLIVER * cut
        if sliver.any():
            gap = between / np.exp(self.standard.log_density(edge, *shape))
            gap = between / np.exp(self.standard.log_density(edge - gap / 2, *shape))
            log_ratio = np.where(sliver, np.log(gap / edge) / nu, log_ratio)
        return mu * np.exp(log_ratio)

    def moments(self, mu: Floats, sigma: Floats, nu: Floats, *shape: Floats) -> Moments:
        order = np.where(nu < 0, -nu, np.maximum(nu, 1e-300) * self.standard.tail_index(*shape))
        power = np.abs(nu) + 1e-100
        typical = np.log1p(sigma * power) / power  # |log(y / mu)| at one sd on the side that is not truncated
        mean, variance = exponential_moments(self._log_ratio_density, order, typical, sigma, nu, *shape)
        return mu * mean, mu**2 * variance

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        # Under the identity link, one gross outlier would carry off the least-squares start.
        log_y = np.log(y)
        centre = average(log_y)
        reach = 6 * average(np.abs(log_y - centre))
        return np.clip(y, np.exp(centre - reach), np.exp(centre + reach))

    def centre(self, mu: Floats, sigma: Floats, *_: Floats) -> tuple[Number, Number]:
        return mu, mu * sigma

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        residuals, shape = np.log(y / mu), self.standard.starting_shapes[0]
        # A shape can absorb outliers, so they should not set the scale.
        return [(mu, 1.2 * average(np.abs(residuals)) if shape else average(residuals**2) ** 0.5, 0.0, *shape)]

    def cusp(self, mu: Number, sigma: Number, nu: Number, *shape: Number) -> Number:
        return self.standard.cusp(*shape)

    def mu_information(self, mu: Number, sigma: Number, nu: Number, *shape: Number) -> Number | None:
        # The power exponential's information about its log scale is its power.
        location = self.standard.mu_information(*shape)
        return None if location is None else (location / sigma**2 + np.clip(shape[0], 0.55, 2) * nu**2) / mu**2
