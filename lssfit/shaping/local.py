"""lo(): local polynomials with tricube weights, fitted at the points of a grid and interpolated."""

import itertools

import numpy as np

from lssfit.formula.shapes import LocalRegression, interpolated
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Floats, Indices, sums_by
from lssfit.shaping.working import Inputs, Working

# By the number of inputs, along each: the points of the grid, and the cells in which rows are pooled.
_POINTS, _CELLS = {1: 201, 2: 25}, {1: 1000, 2: 40}
_RIDGE = 1e-9


def local_regression(variable: Variable, inputs: Inputs, working: Working) -> LocalRegression | None:
    units = [own.unit(x) for own, x in zip(inputs.ranges, inputs.columns, strict=True)]
    keys = sum(np.rint(own * _CELLS[len(units)]) * (_CELLS[len(units)] + 1) ** k for k, own in enumerate(units))
    _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
    weights = sums_by(cells, working.weights)
    *places, targets = (sums_by(cells, own * working.weights) / weights for own in (*units, working.target))
    grid = np.array(list(itertools.product(np.linspace(0, 1, _POINTS[len(units)]), repeat=len(units)))).T
    offsets = (np.array(places)[:, None] - grid[:, :, None]) / np.std(units, axis=1)[:, None, None]
    span, degree = variable.option("span") or 0.75, int(variable.option("degree") or 2)
    fitted, influence = _local_fits(offsets, counts, weights, targets, span, degree)
    fitted, influence = (own.reshape(_POINTS[len(units)], -1) for own in (fitted, influence))
    if not np.ptp(fitted) > 1e-9 * np.ptp(working.target):
        return None
    trace = float(interpolated(influence, places) @ weights)
    # Its intercept and its own coefficient are counted already.
    return LocalRegression(**inputs.fields, df=max(min(trace, weights.size) - 2, 0), values=fitted.tolist())


def _local_fits(
    offsets: Floats, counts: Indices, weights: Floats, targets: Floats, span: float, degree: int
) -> tuple[Floats, Floats]:
    """At each point, the fit and the influence of a unit of weight there. `offsets` is (inputs, points, cells)."""
    distances = np.sqrt((offsets**2).sum(axis=0))
    order = distances.argsort(axis=1)
    products = [own for n in range(degree + 1) for own in itertools.combinations_with_replacement(offsets, n)]
    reached = (counts[order].cumsum(axis=1) < span * counts.sum()).sum(axis=1)
    furthest = order[np.arange(len(order)), np.minimum(np.maximum(reached, len(products) + 1), counts.size - 1)]
    radii = 1.001 * distances[np.arange(len(order)), furthest, None]
    near = np.maximum(1 - (distances / radii) ** 3, 0) ** 3 * weights
    terms = np.stack([np.prod([np.ones(near.shape), *own], axis=0) / radii ** len(own) for own in products], axis=1)
    weighted = terms * near[:, None]
    gram = weighted @ terms.transpose(0, 2, 1)
    first = np.linalg.inv(gram + _RIDGE * gram[:, :1, :1] * np.diag([0, *[1] * (len(products) - 1)]))[:, 0]
    return (first * (weighted @ targets)).sum(axis=1), first[:, 0]
