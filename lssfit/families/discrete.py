"""Laws on whole numbers, and the sums that stand in where a cdf has no closed form."""

from collections.abc import Callable

import numpy as np

from lssfit.families.domains import COUNTS, Domain
from lssfit.families.inversion import SLACK
from lssfit.families.law import Average, Law, Moments, flattened
from lssfit.numerics.arrays import Floats, Indices, Mask, Number
from lssfit.numerics.integrals import log_series, log_total
from lssfit.numerics.tails import Tails, both_tails

_FEW = 64
_LOG_NEARLY_ALL = -1e-3
_SCANS = (8, 16, 40, 128, 320)
_WIDTHS = (1, 4, 12, 32, 128)
_CELLS = 32_768


class Count(Law):
    @property
    def support(self) -> Domain:
        return COUNTS

    def rough_mu(self, y: Floats, average: Average) -> Floats:
        return y + min(average(y), 0.5)


class Summed(Count):
    """Its `log_density` must take any real y, since the middle of a long sum is integrated."""

    def log_run(self, start: float, count: int, *theta: Number) -> Floats:
        """The log-probabilities of successive counts, for parameters that are columns."""
        return self.log_density(start + np.arange(float(count)), *theta)

    def log_tails(self, y: Floats, *theta: Number) -> Tails:
        shape, (y, centre, last, *flat) = flattened(y, self.centre(*theta)[0], last_count(self, *theta), *theta)
        y, first = np.minimum(y, last), np.full(y.size, self.support.lower + 1)
        near, below = np.zeros(y.size), ((y < _FEW) | (y < centre)) & (y < last)
        fewer = -1
        for width in _WIDTHS:
            for rows in _batches(below & (y - first >= fewer) & (y - first < width), width):
                run = self.log_run(first[0], width, *(own[rows, None] for own in flat))
                near[rows] = log_total(np.where(np.arange(width) <= (y - first)[rows, None], run, -np.inf))
            fewer = width
        if (long := below & (y - first >= fewer)).any():
            near[long] = log_series(self.log_density, y[long], first[long], [own[long] for own in flat])
        below &= near < _LOG_NEARLY_ALL
        near[y == last] = -np.inf
        if (above := ~below & (y < last)).any():
            near[above] = log_series(self.log_density, y[above] + 1, last[above], [own[above] for own in flat])
        return both_tails(near.reshape(shape), below.reshape(shape))

    def quantile(self, p: Floats, *theta: Number) -> Floats:
        """Small counts by one running sum, which is far less work than a sum for each trial of a search."""
        shape, (p, *flat) = flattened(p, *theta)
        quantiles = np.full(p.size, np.nan)
        within_reach = (p < 1 - 1e-5) & (p > 1e-300) & (self.centre(*flat)[0] < sum(_SCANS) / 2)
        for rows in _batches(within_reach, _SCANS[1]):
            open_, start, left = rows, self.support.lower + 1, p[rows] * (1 - SLACK)
            for width in _SCANS:
                if not open_.size:
                    break
                masses = np.exp(self.log_run(start, width, *(own[open_, None] for own in flat)))
                reached = masses.cumsum(axis=1)
                found = reached[:, -1] >= left
                quantiles[open_[found]] = start + (reached < left[:, None])[found].sum(axis=1)
                open_, start, left = open_[~found], start + width, (left - reached[:, -1])[~found]
        if (rest := np.isnan(quantiles)).any():
            quantiles[rest] = super().quantile(p[rest], *(own[rest] for own in flat))
        return quantiles.reshape(shape)


def _batches(rows: Mask, width: int) -> list[Indices]:
    chosen, size = rows.nonzero()[0], _CELLS // width
    return [chosen[start : start + size] for start in range(0, chosen.size, size)]


def last_count(law: Law, *theta: Number) -> Number:
    return np.minimum(theta[-1], law.support.upper - 1) if law.has_trials else law.support.upper - 1


def summed_moments(log_density: Callable[..., Floats], ends: tuple[Number, Number, Number], *theta: Number) -> Moments:
    """`ends` are the first count, a typical one, and the last."""
    shape, (first, middle, last, *flat) = flattened(*ends, *theta)

    def sum_towards(end: Floats, power: int) -> Floats:
        def weighted(y: Floats, middle: Floats, *own: Floats) -> Floats:
            return log_density(y, *own) + power * np.log(np.abs(y - middle))

        start = middle + np.sign(end - middle)
        return np.exp(log_series(weighted, start, end, [middle, *flat]))

    shift = sum_towards(last, 1) - sum_towards(first, 1)
    return (middle + shift).reshape(shape), (sum_towards(last, 2) + sum_towards(first, 2) - shift**2).reshape(shape)
