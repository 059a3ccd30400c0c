"""Normalised quantile residuals (Dunn and Smyth, 1996)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from lssfit.families.restricted import Truncated
from lssfit.model.fitted import Fitted
from lssfit.model.member import uniform_draws
from lssfit.model.placement import place
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.threads import by_shares, runs

_MOST_REPEATS, _ALWAYS_REPEATED = 4, 200_000
# The plain seed's stream may be the very one that a user drew the covariates from.
_STREAM = 0x7265736964


def row_residuals(fitted: Fitted, rows: slice) -> Floats:
    """One for each of these rows, whatever its weight."""
    count = fitted.sample.rows.count
    return _scores(fitted, np.arange(count)[rows], _draws(fitted, count)[rows])


@dataclass(frozen=True)
class Residuals:
    """A sample in which each row appears as often as its weight says, so that all that follows is unweighted."""

    values: Floats
    rows: Indices | slice  # the row of each value

    @classmethod
    def of(cls, fitted: Fitted) -> Residuals:
        sample = fitted.sample
        everyone, weights = np.arange(sample.rows.count), sample.weights
        if weights is None:
            return cls(_scores(fitted, everyone, _draws(fitted, everyone.size)), slice(None))
        # Weights that are not counts give Kish's effective size, by a systematic sample of the sorted residuals.
        worth = float(weights.sum() if sample.weights_are_counts else weights.sum() ** 2 / (weights @ weights))
        size = round(min(worth, max(_MOST_REPEATS * everyone.size, _ALWAYS_REPEATED)))
        order = _scores(fitted, everyone, np.full(everyone.size, 0.5)).argsort()
        reached = weights[order].cumsum()
        rows = np.sort(order[reached.searchsorted((np.arange(size) + 0.5) * (reached[-1] / size))])
        return cls(_scores(fitted, rows, _draws(fitted, size)), rows)


def _draws(fitted: Fitted, size: int) -> Floats:
    if fitted.sample.dense.all():
        return np.broadcast_to(0.5, size)
    return uniform_draws(size, [fitted.model.spec.seed, _STREAM])


def _scores(fitted: Fitted, rows: Indices, draws: Floats) -> Floats:
    """`rows` are in order."""
    sample, scores = fitted.sample, np.empty(rows.size)
    law, dense = sample.response.law, bool(sample.dense.all())

    def fill(share: slice) -> None:
        for part in runs(rows.size, share):
            own = _as_slice(rows[part]) if sample.weights is None else rows[part]
            distribution, seen = fitted.distribution.take(own), sample.observed[own]
            if dense:
                scores[part] = distribution.normal_score(seen.y[:, None])[:, 0]
            else:
                scores[part] = place(distribution, law.support, seen).score(np.log(draws[part, None]))[:, 0]

    with np.errstate(all="ignore"):
        by_shares(fill, rows.size)
    # A value on the very edge of the support has no finite score. It takes that of the most extreme rank.
    on_edge = ~np.isfinite(scores)
    if isinstance(law, Truncated):
        on_edge |= sample.dense[rows] & np.isin(sample.observed.y[rows], (law.lower, law.upper))
    if on_edge.any():
        scores[on_edge] = np.where(scores[on_edge] > 0, -1, 1) * special.ndtri(0.5 / sample.rows.count)
    return scores


def _as_slice(adjacent: Indices) -> slice:
    return slice(adjacent[0], adjacent[-1] + 1)
