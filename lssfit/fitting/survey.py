"""A look at the rows under given coefficients: the exact likelihood, the parameters' ranges, and any collapse."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lssfit.families.family import Limit
from lssfit.fitting.likelihood import Likelihood
from lssfit.numerics.arrays import Floats, Number

# A density this many times that of the whole sample, or as narrow as the response's own rounding, has collapsed.
SPIKE = 1e10
_ROUNDING = 100 * np.finfo(float).eps


@dataclass(frozen=True)
class Survey:
    log_likelihood: float
    ranges: dict[str, tuple[float, float]]
    lowest: list[Floats]  # for each component, each parameter's lowest value
    at_limit: dict[str, Limit]  # parameters that have reached a limit of their family in some row
    everywhere: list[str]  # those that have in all rows
    at_cusp: bool  # whether some row's density has a cusp
    peak: float  # the highest density of any row, relative to the whole sample's
    peak_row: int

    @property
    def at_edge(self) -> list[str]:
        return [name for name, limit in self.at_limit.items() if limit.sharp]


def survey(likelihood: Likelihood, predictions: Iterable[tuple[slice, list[Number]]]) -> Survey:
    family, y = likelihood.family, likelihood.observed.y
    lows, highs = np.full(len(family.parameters), np.inf), np.full(len(family.parameters), -np.inf)
    total, peak, spread = 0.0, (-np.inf, 0), np.ptp(y)
    dense = likelihood.observed.exact & ~family.support.has_mass(y)
    for rows, etas in predictions:
        parameters = likelihood.parameters(etas)
        lows = np.minimum(lows, [np.min(values) for values in parameters])
        highs = np.maximum(highs, [np.max(values) for values in parameters])
        terms = likelihood.unweighted(rows, etas)
        total += float(terms.sum() if likelihood.weights is None else terms @ likelihood.weights[rows])
        if dense[rows].any():
            # Next to an end of the support a high density is natural.
            room = np.minimum(y[rows] - family.support.lower, family.support.upper - y[rows])
            width = np.maximum(spread, SPIKE * _ROUNDING * np.abs(y[rows] + likelihood.origin))
            relative = np.where(dense[rows], terms + np.log(np.minimum(room, width)), -np.inf)
            peak = max(peak, (float(relative.max()), rows.start + int(relative.argmax())))
    ranges = {name: (float(low), float(high)) for name, low, high in zip(family.parameters, lows, highs, strict=True)}
    at_limit = {
        name: limit
        for name in likelihood.free
        for limit in family.parameters[name].limits
        if any(limit.is_reached(name, ranges))
    }
    everywhere = [name for name, limit in at_limit.items() if all(limit.is_reached(name, ranges))]
    at_cusp = bool(dense.any() and family.law.cusp(*lows) > 0)
    return Survey(total, ranges, [lows], at_limit, everywhere, at_cusp, float(np.exp(peak[0])), peak[1])
