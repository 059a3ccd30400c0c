"""Each row's score and expected information, for whatever fits a predictor by weighted least squares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.observed import Observed
from lssfit.fitting.sums import per_row
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import Jet, picked
from lssfit.numerics.threads import runs

_NODES, _WEIGHTS = special.roots_hermitenorm(5)


def varied(etas: Sequence[Number], k: int) -> list[Number]:
    """With derivatives in predictor `k` alone."""
    return [Jet.variable(eta, k) if j == k else eta for j, eta in enumerate(etas)]


def scores(likelihood: Likelihood, etas: Sequence[Number], k: int) -> Floats:
    """Unweighted."""
    found = np.empty(likelihood.observed.y.size)
    for rows in runs(found.size):
        found[rows] = likelihood.unweighted(rows, varied([picked(eta, rows) for eta in etas], k)).first[k]
    return found


def expected_information(likelihood: Likelihood, etas: Sequence[Number], k: int) -> Floats:
    """Unweighted, and of an exact response: by Gauss-Hermite quadrature over its normal score."""
    size = likelihood.observed.y.size
    found, has_steps = np.empty(size), likelihood.family.support.whole or bool(likelihood.family.support.atoms)
    for rows in runs(size):
        own, seen, squares, bends = [picked(eta, rows) for eta in etas], likelihood.observed[rows], 0.0, 0.0
        theta = [np.atleast_1d(values) for values in (*likelihood.parameters(own), *seen.known)]
        count = max(values.size for values in theta)
        for node, weight in zip(_NODES, _WEIGHTS / _WEIGHTS.sum(), strict=True):
            y = per_row(likelihood.law.quantile(np.full(count, special.ndtr(node)), *theta), count)
            at_node = replace(likelihood, observed=Observed(y, seen.trials), truncation=None)
            jet = at_node.unweighted(slice(None), varied(own, k))
            squares += weight * np.nan_to_num(jet.first[k], posinf=0, neginf=0) ** 2
            bends -= weight * np.nan_to_num(jet.second.get((k, k), 0.0), posinf=0, neginf=0)
        # The nodes miss a rare event, and so its large score, but the curvature knows of it.
        found[rows] = np.maximum(squares, bends) if has_steps else squares
    return np.maximum(found, 1e-12 * found.mean() + 1e-300)


def newton_steps(likelihood: Likelihood, etas: Sequence[Number], k: int) -> tuple[Floats, Floats]:
    """The change in predictor `k` that each row alone asks for, and its weight."""
    information = expected_information(likelihood, etas, k)
    steps = np.nan_to_num(scores(likelihood, etas, k) / information, posinf=0, neginf=0)
    return steps, information if likelihood.weights is None else information * likelihood.weights
