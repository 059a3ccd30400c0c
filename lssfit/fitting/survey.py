"""A look at the rows under given coefficients: the exact likelihood, the parameters' ranges, and any collapse."""

from dataclasses import dataclass

import numpy as np

from lssfit.fitting.design import Design
from lssfit.fitting.likelihood import Likelihood
from lssfit.numerics.arrays import Floats

# A density this many times that of the whole sample, or as narrow as the response's own rounding, has collapsed.
SPIKE = 1e10
_ROUNDING = 100 * np.finfo(float).eps


@dataclass(frozen=True)
class Survey:
    log_likelihood: float
    ranges: dict[str, tuple[float, float]]
    at_limit: list[str]  # parameters that have reached their family's limit in some row
    at_edge: list[str]  # those of them whose limit is a sharp one
    at_cusp: bool  # whether some row's density has a cusp
    peak: float  # the highest density of any row, relative to the whole sample's
    peak_row: int


def survey(design: Design, likelihood: Likelihood, theta: Floats) -> Survey:
    family, y = likelihood.family, likelihood.y
    lows, highs = np.full(len(family.parameters), np.inf), np.full(len(family.parameters), -np.inf)
    total, peak, spread = 0.0, (-np.inf, 0), np.ptp(y)
    for rows, etas in design.predictions(theta):
        parameters = likelihood.parameters(etas)
        lows = np.minimum(lows, [np.min(values) for values in parameters])
        highs = np.maximum(highs, [np.max(values) for values in parameters])
        log_density = family.log_density(y[rows], *parameters)
        total += float(log_density.sum() if likelihood.weights is None else log_density @ likelihood.weights[rows])
        if not family.support.whole:
            # Next to an end of the support a high density is natural.
            room = np.minimum(y[rows] - family.support.lower, family.support.upper - y[rows])
            width = np.maximum(spread, SPIKE * _ROUNDING * np.abs(y[rows] + likelihood.origin))
            relative = log_density + np.log(np.minimum(room, width))
            peak = max(peak, (float(relative.max()), rows.start + int(relative.argmax())))
    ranges = {name: (float(low), float(high)) for name, low, high in zip(family.parameters, lows, highs, strict=True)}
    limits = {name: limit for name in likelihood.free if (limit := family.parameters[name].limit)}
    at_limit = [name for name, limit in limits.items() if any(map(limit.is_reached, ranges[name]))]
    at_edge = [name for name in at_limit if limits[name].sharp]
    at_cusp = bool((cusp := family.cusp(*lows)) and cusp[0] > 0)
    return Survey(total, ranges, at_limit, at_edge, at_cusp, float(np.exp(peak[0])), peak[1])
