"""A look at the rows under given coefficients: the exact likelihood, the parameters' ranges, and any collapse."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, starmap

import numpy as np

from lssfit.families.family import Limit
from lssfit.fitting.likelihood import Likelihood
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.threads import in_threads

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


def survey(likelihood: Likelihood, *shares: Iterable[tuple[slice, list[Number]]]) -> Survey:
    """Each share gives runs of rows with their linear predictors."""
    family, y = likelihood.family, likelihood.observed.y
    spread, dense = np.ptp(y), likelihood.observed.exact & ~family.support.has_mass(y)

    def look(rows: slice, etas: list[Number]) -> tuple[list[float], list[float], float, tuple[float, int]]:
        parameters, terms, peak = likelihood.parameters(etas), likelihood.unweighted(rows, etas), (-np.inf, 0)
        if dense[rows].any():
            # Next to an end of the support a high density is natural.
            room = np.minimum(y[rows] - family.support.lower, family.support.upper - y[rows])
            width = np.maximum(spread, SPIKE * _ROUNDING * np.abs(y[rows] + likelihood.origin))
            relative = np.where(dense[rows], terms + np.log(np.minimum(room, width)), -np.inf)
            peak = max(peak, (float(relative.max()), rows.start + int(relative.argmax())))
        total = float(terms.sum() if likelihood.weights is None else terms @ likelihood.weights[rows])
        return [own.min() for own in parameters], [own.max() for own in parameters], total, peak

    looks = in_threads([partial(list, starmap(look, share)) for share in shares], y.size)
    each_low, each_high, totals, peaks = zip(*chain.from_iterable(looks), strict=True)
    lows, highs, total, peak = np.min(each_low, axis=0), np.max(each_high, axis=0), sum(totals), max(peaks)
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
