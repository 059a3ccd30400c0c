"""The continuous ranked probability score, ∫ (F(x) − 1{x ≥ y})² dx."""

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from lssfit.families.domains import Domain
from lssfit.model.distribution import Distribution
from lssfit.numerics.arrays import Floats
from lssfit.numerics.tails import cdf_of

_REACH = 4.0  # in normal scores
_NODES = chebyshev.chebpts1(9)
_CHECKS = np.array([-0.16, 0.16])
_TOLERANCE = 2e-3  # of the spread
_MOST_TERMS = 200
_CELLS = 65_536


def crps(distribution: Distribution, support: Domain, y: Floats) -> Floats:
    """To about a thousandth of itself."""
    scores, size = np.empty(y.size), _CELLS // _MOST_TERMS
    for rows in (slice(start, start + size) for start in range(0, y.size, size)):
        own = distribution.take(rows).compact()
        scores[rows] = _of_counts(own, y[rows, None]) if support.whole else _by_quantiles(own, support, y[rows, None])
    return scores


def _by_quantiles(distribution: Distribution, support: Domain, y: Floats) -> Floats:
    """Quantiles are costly, and mostly smooth in the normal score. So a few are interpolated, if that checks out."""
    few = support.to_line.apply(distribution.quantile(special.ndtr(_REACH * np.concatenate([_NODES, _CHECKS]))[None]))
    middle, spread = few[:, [_NODES.size // 2]], few[:, -1:] - few[:, -2:-1]
    tamed, grid = np.arcsinh((few - middle) / (4 * spread)), np.linspace(-1, 1, 81)
    weights = np.linalg.solve(
        chebyshev.chebvander(_NODES, _NODES.size - 1).T, chebyshev.chebvander([*grid, *_CHECKS], _NODES.size - 1).T
    )
    found = tamed[:, : _NODES.size] @ weights
    scores = _pinball(support.to_line.inverse(middle + 4 * spread * np.sinh(found[:, : grid.size])), grid, y)
    smooth = np.abs(found[:, grid.size :] - tamed[:, _NODES.size :]).max(axis=1) < _TOLERANCE / 4
    if (rough := np.flatnonzero(~np.broadcast_to(smooth, scores.shape))).size:
        grid = np.linspace(-1, 1, 321)
        scores[rough] = _pinball(distribution.take(rough).quantile(special.ndtr(_REACH * grid)[None]), grid, y[rough])
    return scores


def _pinball(quantiles: Floats, grid: Floats, y: Floats) -> Floats:
    weights = np.exp(-0.5 * (_REACH * grid) ** 2)
    return ((y < quantiles) - special.ndtr(_REACH * grid)) * (quantiles - y) @ (2 * weights / weights.sum())


def _of_counts(distribution: Distribution, y: Floats) -> Floats:
    """Term by term at first. What a wide distribution has beyond those is nearly continuous."""
    low, high = np.broadcast_to(distribution.quantile(special.ndtr([[-_REACH, _REACH]])), (y.size, 2)).T[..., None]
    counts = low + np.arange(min(int((high - low).max()) + 1, _MOST_TERMS))
    masses = np.exp(distribution.log_density(counts))
    gaps = cdf_of(*distribution.log_tails(low)) - masses[:, :1] + masses.cumsum(axis=1) - (counts >= y)
    beyond = np.maximum(y - high - 1, 0)[:, 0]
    if (wide := np.flatnonzero(high - low >= _MOST_TERMS)).size:
        grid, cut = np.linspace(-1, 1, 81), low[wide] + _MOST_TERMS
        quantiles = distribution.take(wide).quantile(special.ndtr(_REACH * grid)[None])
        beyond[wide] = _pinball(np.maximum(quantiles, cut), grid, np.maximum(y[wide], cut))
    return np.maximum(low - y, 0)[:, 0] + (gaps**2 * (counts <= high)).sum(axis=1) + beyond
