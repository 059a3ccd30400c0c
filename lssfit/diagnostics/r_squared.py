"""Three pseudo-R²."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lssfit.diagnostics.worm import rank_edges
from lssfit.errors import LssfitError
from lssfit.fitting.design import Design, Predictor
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximise import nearly_maximise
from lssfit.fitting.problem import OneFamily
from lssfit.model.checks import PseudoR2
from lssfit.model.fitted import Fitted
from lssfit.model.sample import Sample
from lssfit.numerics.arrays import INDICES, OUT_VECTOR, VECTOR, Floats, Indices, kernel
from lssfit.numerics.blocks import Dense

_MOST_POINTS = 300
_TOLERANCE = 2e-5  # of the null deviance for each row, and so of R²


@dataclass(frozen=True)
class Marginal:
    """What the responses say alone, which can be worked out while the model is being fitted."""

    null_deviance: float | None
    ranks: Floats

    @classmethod
    def of(cls, sample: Sample) -> Marginal:
        order = (response := _response(sample)).argsort()
        return cls(_null_deviance(sample, order), _centred_ranks(response, order))


def pseudo_r2(fitted: Fitted, rows: Indices | slice, marginal: Marginal | None) -> PseudoR2:
    """`rows` are those of the residuals, which allow for weights."""
    sample, deviance = fitted.sample, fitted.model.summary.deviance
    if _has_intercepts_only(fitted):
        return PseudoR2(cox_snell=0, cragg_uhler=0 if deviance > 0 else None, spearman=None)
    marginal = marginal or Marginal.of(sample)
    n, null = sample.rows.count if sample.weights is None else float(sample.weights.sum()), marginal.null_deviance
    cox_snell = cragg_uhler = spearman = None
    if null is not None and (deviance - null) / n < 700:
        cox_snell = -math.expm1((deviance - null) / n)
        cragg_uhler = cox_snell / -math.expm1(-null / n) if null > 0 else None
    if (location := fitted.distribution.location).size > 1 and not fitted.model.is_multinomial:
        first = marginal.ranks if isinstance(rows, slice) else _centred_ranks(_response(sample)[rows])
        second = _centred_ranks(location[rows, 0])
        if scale := float(first @ first) * float(second @ second):
            spearman = float(first @ second) ** 2 / scale
    return PseudoR2(cox_snell=cox_snell, cragg_uhler=cragg_uhler, spearman=spearman)


def _response(sample: Sample) -> Floats:
    return sample.recorded if sample.observed.trials is None else sample.observed.for_starts


def _has_intercepts_only(fitted: Fitted) -> bool:
    layouts = [predictor.layout for predictor in fitted.model.predictors.values()]
    return not fitted.model.spec.mixture and not any(own.products or own.smooths or own.offsets for own in layouts)


def _null_deviance(sample: Sample, order: Indices) -> float | None:
    """Climbs on a few hundred quantiles of the response, where those describe it, and is then exact at that point."""
    whole = sample.likelihood(centred=True)
    seen, likelihood, exact = whole.observed, whole, whole
    if seen.y.size > _MOST_POINTS and seen.lower is None and seen.trials is None:
        y = seen.y[order]
        ties = np.flatnonzero(np.concatenate([[True], y[:-1] < y[1:], [True]]))
        # An end of the support may have a probability, so the lowest and highest value each keep their weight.
        edges = np.union1d(rank_edges(y.size, _MOST_POINTS), ties[[1, -2]]) if ties.size > _MOST_POINTS else ties
        likelihood = _thinned(whole, order, y, edges)
        exact = _thinned(whole, order, y, ties) if ties.size < y.size / 2 else whole
    count = likelihood.observed.y.size
    design = Design([Predictor(Dense(np.ones((1, count))), [], 0.0, True)] * len(likelihood.free), count)
    try:
        theta = nearly_maximise(
            OneFamily(design=design, likelihood=likelihood), _TOLERANCE * whole.mean_weight * seen.y.size
        )
    except LssfitError:
        return None
    deviance = -2 * float(exact.values(slice(None), list(theta)).sum())
    return deviance if math.isfinite(deviance) else None


def _thinned(likelihood: Likelihood, order: Indices, y: Floats, edges: Indices) -> Likelihood:
    """A row for each run of the sorted responses."""
    given = likelihood.weights
    weights = np.diff(edges).astype(float) if given is None else np.add.reduceat(given[order], edges[:-1])
    middles = (y[(edges[:-1] + edges[1:] - 1) // 2] + y[(edges[:-1] + edges[1:]) // 2]) / 2
    middles = np.floor(middles) if likelihood.family.support.whole else middles
    return replace(likelihood, observed=replace(likelihood.observed, y=middles), weights=weights)


def _centred_ranks(values: Floats, order: Indices | None = None) -> Floats:
    ranks = np.empty(values.size)
    _rank(np.ascontiguousarray(values), values.argsort() if order is None else order, ranks)
    return ranks


@kernel(VECTOR, INDICES, OUT_VECTOR)
def _rank(values: Floats, order: Indices, out: Floats) -> None:
    in_order, start = values[order], 0  # Gathered first, so that the loads need not wait for the comparisons.
    for end in range(1, order.size + 1):
        if end == order.size or in_order[end] != in_order[start]:
            for tied in range(start, end):
                out[order[tied]] = (start + end - order.size) / 2
            start = end
