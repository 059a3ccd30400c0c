"""Laws in which the response, or its log or logit, is that of mu plus sigma × a standard variable."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lssfit.families.domains import REALS, UNIT, Domain
from lssfit.families.law import Average, Law, Moments, Start, integrated_moments
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import Jet, compose_pair
from lssfit.numerics.tabulation import tabulated
from lssfit.numerics.tails import Tails

_TENTHS = np.arange(0.05, 1, 0.1)


@dataclass(frozen=True)
class LocationScale(Law):
    standard: Law
    domain: Domain = REALS

    @property
    def support(self) -> Domain:
        return self.domain

    @property
    def shifts_with_mu(self) -> bool:
        return self.domain is REALS

    def _standardised(self, y: Floats, mu: Number, sigma: Number) -> Number:
        return (self.domain.to_line.apply(y) - self.domain.to_line.apply(mu)) / sigma

    def _response(self, z: Number, mu: Floats, sigma: Number, *_: Floats) -> Floats:
        return self.domain.to_line.inverse(self.domain.to_line.apply(mu) + sigma * z)

    def log_density(self, y: Floats, mu: Number, sigma: Number, *shape: Number) -> Number:
        return self.log_density_about(y, self.domain.to_line.apply(mu), sigma, *shape)

    def log_density_about(self, y: Floats, location: Number, sigma: Number, *shape: Number) -> Number:
        """`location` is mu on the line."""
        on_line = self.domain.to_line.apply(y)
        stretch = 0.0 if self.domain is REALS else np.log(y * (1 - y)) if self.domain is UNIT else on_line
        if isinstance(location, Jet) and isinstance(sigma, Jet) and Jet not in map(type, shape):
            return self._by_chain_rule(on_line, stretch, location, sigma, *shape)
        density = self.standard.log_density((on_line - location) / sigma, *shape) - np.log(sigma)
        return density if self.domain is REALS else density - stretch

    def _by_chain_rule(self, on_line: Floats, stretch: Number, location: Jet, sigma: Jet, *shape: Number) -> Jet:
        """The same, from a jet in z alone, which takes half the operations."""
        inverse, log_sigma = 1 / sigma.value, np.log(sigma)
        z = (on_line - location.value) * inverse
        variable: Number = Jet.variable(z, 0)
        standard = self.standard.log_density(variable, *shape)
        slope, bend = standard.first[0], standard.second.get((0, 0), 0.0)
        both = slope + bend * z
        value = standard.value - (log_sigma.value + stretch)
        parts = (value, slope * -inverse, -1 - slope * z, bend * inverse**2, both * inverse, both * z)
        return compose_pair(parts, location, log_sigma)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats, *shape: Number) -> Tails:
        return self.standard.tails_anywhere(self._standardised(y, mu, sigma), *shape)

    def normal_score(self, y: Floats, mu: Floats, sigma: Floats, *shape: Number) -> Floats:
        z = self._standardised(y, mu, sigma)
        if shape and all(np.size(own) == 1 for own in shape):
            return tabulated(lambda at: self.standard.normal_score(at, *shape), z)
        return self.standard.normal_score(z, *shape)

    def quantile(self, p: Floats, mu: Floats, sigma: Floats, *shape: Number) -> Floats:
        return self._response(self.standard.quantile(p, *map(_once, shape)), mu, sigma)

    def moments(self, mu: Floats, sigma: Floats, *shape: Number) -> Moments:
        if self.domain is REALS:
            mean, variance = self.standard.moments(*map(_once, shape))
            return mu + sigma * mean, sigma**2 * variance
        if self.domain is UNIT:
            ends = (-np.inf, 0.0, np.inf)
            return integrated_moments(self._standard_density, self._response, ends, mu, sigma, *shape)[1:]
        once, twice = (self.standard.log_mgf(k * _once(sigma), *map(_once, shape)) for k in (1, 2))
        mean = mu * np.exp(once)
        return mean, mean**2 * np.expm1(twice - 2 * once)

    def _standard_density(self, z: Floats, mu: Floats, sigma: Floats, *shape: Floats) -> Floats:
        return self.standard.log_density(z, *shape)

    def centre(self, mu: Floats, sigma: Floats, *shape: Number) -> tuple[Number, Number]:
        middle, spread = self.standard.centre(*shape)
        typical = self._response(middle, mu, sigma)
        return typical, self._response(middle + spread, mu, sigma) - typical

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        residuals = self._standardised(y, mu, 1.0)
        tenths, starts = average.quantiles(residuals, _TENTHS), []
        for shape in self.standard.starting_shapes:
            if shape:  # The shape can absorb outliers, so they should not set the scale.
                own = _standard_tenths(self.standard.rounded(0), shape)
                sigma = np.std(tenths) / np.std(own) or average(np.abs(residuals))
                shift = float(tenths.mean() - sigma * own.mean())
            else:
                mean, variance = self.standard.moments()
                sigma = float(np.sqrt(average((residuals - average(residuals)) ** 2) / variance))
                shift = average(residuals) - sigma * float(mean)
            starts.append((self._response(shift, mu, 1.0), sigma, *shape))
        return starts

    def objection(self, mu: float, sigma: float, *shape: float) -> str | None:
        return self.standard.objection(*shape)

    def cusp(self, mu: Number, sigma: Number, *shape: Number) -> Number:
        return self.standard.cusp(*shape)

    def mu_information(self, mu: Number, sigma: Number, *shape: Number) -> Number | None:
        information = self.standard.mu_information(*shape) if self.domain is REALS else None
        return None if information is None else information / sigma**2


def _once(values: Number) -> Number:
    """A shape is mostly the same in every row, and what depends on it alone is then worked out once."""
    return values[:1] if np.ndim(values) and len(values) > 1 and (values == values[:1]).all() else values


@lru_cache(maxsize=1024)
def _standard_tenths(standard: Law, shape: tuple[float, ...]) -> Floats:
    return standard.quantile(_TENTHS, *map(np.float64, shape))
