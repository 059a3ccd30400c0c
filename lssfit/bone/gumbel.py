"""A Gumbel distribution for the maximum of a sample, from the bootstrap."""

import numpy as np

from lssfit.bone.reference import Gumbel, PeakSpec
from lssfit.model.fit import fit_sample
from lssfit.model.plan import plan
from lssfit.model.sample import select_rows
from lssfit.model.spec import ModelSpec
from lssfit.numerics.arrays import Floats
from lssfit.tables.table import Numeric, Table

_TOP = 100  # A resample's maximum is below the 100th largest value with a probability under e^−100.
_SD_OVER_SCALE = np.pi / 6**0.5


def fit_gumbel(values: Floats, spec: PeakSpec, rng: np.random.Generator) -> Gumbel:
    maxima, weights = (values, np.ones(values.size)) if spec.maxima else bootstrap_maximum(values)
    if spec.resamples:  # How often each value is the maximum is all that the resamples would tell.
        weights = rng.multinomial(spec.resamples, weights).astype(float)
    mean = float(np.average(maxima, weights=weights))
    variance = float(weights @ (maxima - mean) ** 2 / (weights.sum() - bool(spec.maxima or spec.resamples)))
    sd = variance**0.5 if np.ptp(maxima[weights > 0]) else 0.0
    scale = (variance if spec.as_published else sd) / _SD_OVER_SCALE
    location = mean - np.euler_gamma * scale
    if spec.estimator == "likelihood" and sd:
        location, scale = _likeliest(maxima, weights)
        mean, sd = location + np.euler_gamma * scale, scale * _SD_OVER_SCALE
    lower, upper = location - scale * np.log(-np.log([(1 - spec.level) / 2, (1 + spec.level) / 2]))
    return Gumbel(location=location, scale=scale, mean=mean, sd=sd, lower=lower, upper=upper)


def bootstrap_maximum(values: Floats) -> tuple[Floats, Floats]:
    """The largest values, and the probability that each is a resample's maximum."""
    m, kept = values.size, min(values.size, _TOP)
    at_most = np.exp(m * np.log1p(np.arange(1 - kept, 1) / m))
    return np.sort(np.partition(values, m - kept)[m - kept :]), np.diff(at_most, prepend=0)


def _likeliest(maxima: Floats, weights: Floats) -> tuple[float, float]:
    table = Table(maxima.size, {"y": Numeric(maxima), "w": Numeric(weights)})
    planned = plan(ModelSpec(family="RG", formulas={"mu": "y ~ 1"}, weights="w"), table.types)
    location, scale = fit_sample(planned, select_rows(planned, table)).distribution.parameters
    return location.item(), scale.item()
