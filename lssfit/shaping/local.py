"""lo(): local polynomials with tricube weights, fitted at the points of a grid and interpolated."""

import itertools
import math

import numba
import numpy as np

from lssfit.formula.shapes import LocalRegression, interpolated
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import INDICES, MATRIX, OUT_MATRIX, VECTOR, Floats, Indices, inlined, kernel, sums_by
from lssfit.shaping.working import Inputs, Working

# By the number of inputs, along each: the points of the grid, and the cells in which rows are pooled.
_POINTS, _CELLS = {1: 201, 2: 25}, {1: 500, 2: 40}
_RIDGE = 1e-9


def local_regression(variable: Variable, inputs: Inputs, working: Working) -> LocalRegression | None:
    units = [own.unit(x) for own, x in zip(inputs.ranges, inputs.columns, strict=True)]
    keys = sum(np.rint(own * _CELLS[len(units)]) * (_CELLS[len(units)] + 1) ** k for k, own in enumerate(units))
    _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
    weights = sums_by(cells, working.weights)
    *places, targets = (sums_by(cells, own * working.weights) / weights for own in (*units, working.target))
    spreads = np.std(units, axis=1)[:, None]
    grid = np.indices([_POINTS[len(units)]] * len(units)).reshape(len(units), -1) / (_POINTS[len(units)] - 1)
    span, degree = variable.option("span") or 0.75, int(variable.option("degree") or 2)
    fitted, influence = _local_fits(grid / spreads, np.array(places) / spreads, counts, weights, targets, span, degree)
    fitted, influence = (own.reshape(_POINTS[len(units)], -1) for own in (fitted, influence))
    if not np.ptp(fitted) > 1e-9 * np.ptp(working.target):
        return None
    trace = float(interpolated(influence, places) @ weights)
    # Its intercept and its own coefficient are counted already.
    return LocalRegression(**inputs.fields, df=max(min(trace, weights.size) - 2, 0), values=fitted.tolist())


def _local_fits(
    grid: Floats, places: Floats, counts: Indices, weights: Floats, targets: Floats, span: float, degree: int
) -> tuple[Floats, Floats]:
    """At each point of `grid`, the fit and the influence of a unit of weight there. `places` is (inputs, cells)."""
    inputs, size = range(len(places)), math.comb(len(places) + degree, degree)
    products = [own for n in range(degree + 1) for own in itertools.combinations_with_replacement(inputs, n)]
    factors = np.array([(products.index(own[:-1]), own[-1]) for own in products[1:]]).ravel()
    sums = np.empty((grid.shape[1], size * (size + 1)))
    _local_sums(grid, places, counts.astype(float), weights, targets, span * counts.sum(), factors, sums)
    gram, right = np.split(sums.reshape(-1, size, size + 1), [size], axis=2)
    first = np.linalg.inv(gram + _RIDGE * gram[:, :1, :1] * np.diag([0, *[1] * (size - 1)]))[:, 0]
    return (first * right[:, :, 0]).sum(axis=1), first[:, 0]


@inlined
def _radius(squares: Floats, counts: Floats, wanted: float, least_cells: int) -> float:
    """Just beyond the nearest cells that hold the rows wanted."""
    low, high = 0.0, math.sqrt(squares.max()) * 1.001
    while high - low > 1e-3 * high > 1e-12:
        middle, rows, cells = (low + high) / 2, 0.0, 0
        for i in range(squares.size):
            inside = squares[i] <= middle * middle
            rows += counts[i] * inside
            cells += inside
        low, high = (low, middle) if rows >= wanted and cells >= least_cells else (middle, high)
    return 1.001 * high


@kernel(MATRIX, MATRIX, VECTOR, VECTOR, VECTOR, numba.float64, INDICES, OUT_MATRIX)
def _local_sums(
    grid: Floats,
    places: Floats,
    counts: Floats,
    weights: Floats,
    targets: Floats,
    wanted: float,
    factors: Indices,
    out: Floats,
) -> None:
    """Each point's normal equations. `factors` says, of each monomial but 1, which earlier one times which input."""
    size, cells = factors.size // 2 + 1, counts.size
    terms, squares, near = np.ones((size + 1, cells)), np.empty(cells), np.empty(cells)
    terms[size] = targets
    for point in range(len(out)):
        squares[:] = 0
        for k in range(len(places)):
            at = grid[k, point]
            for i in range(cells):
                squares[i] += (places[k, i] - at) ** 2
        scale = 1 / _radius(squares, counts, wanted, size + 2)
        for i in range(cells):
            near[i] = weights[i] * max(1 - (math.sqrt(squares[i]) * scale) ** 3, 0.0) ** 3
        for j in range(1, size):
            earlier, place, at = terms[factors[2 * j - 2]], places[factors[2 * j - 1]], grid[factors[2 * j - 1], point]
            for i in range(cells):
                terms[j, i] = earlier[i] * (place[i] - at) * scale
        for j in range(size):
            for k in range(size + 1):
                total = 0.0
                for i in range(cells):
                    total += near[i] * terms[j, i] * terms[k, i]
                out[point, j * (size + 1) + k] = total
