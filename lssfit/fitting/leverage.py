"""Finds isolated rows that mu's splines pass through.

Such a row has no residual left, so it says nothing about the spread; yet the likelihood rewards a sigma that dives
there. Integrating mu's coefficients out would cancel the reward, by adding leverage × log sigma. The solver adds that
for these rows alone, so that every other fit is plain penalised likelihood.
"""

from collections.abc import Callable

import numpy as np

from lssfit.fitting.design import Design
from lssfit.fitting.likelihood import Likelihood
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.curvature import Factor

_SPARSE_INTERVAL = 6  # With more rows than this between two knots, a cubic cannot pass through them.
_INTERPOLATED = 0.6


def interpolated_rows(
    design: Design, likelihood: Likelihood, theta: Floats, own_factor: Callable[[], Factor]
) -> Indices:
    """`own_factor` factorises each parameter's own penalised information. Most fits do not get as far as needing it."""
    splines = [(p, p.smooth.block, p.transform) for p in design.by_predictor[0] if p.smooth and p.transform is not None]
    can_dive = likelihood.free[:2] == ["mu", "sigma"] and not design.predictors[1].constant
    if not splines or not can_dive or likelihood.family.support.whole:
        return np.empty(0, dtype=np.intp)
    counts = [(block, block.rows_by_first) for _, block, _ in splines]
    sparse = [(own <= _SPARSE_INTERVAL)[block.first] for block, own in counts if own[own > 0].min() <= _SPARSE_INTERVAL]
    rows = np.flatnonzero(np.logical_or.reduce(sparse))
    linear = design.predictors[0].linear.columns[:, rows].T
    # A row with a coefficient of its own is the formula's doing, and is reported as such.
    shared = (linear**2).sum(axis=1) < 0.99 * design.rows
    rows, linear = rows[shared], linear[shared]
    if not rows.size:
        return rows

    factor = own_factor()
    columns = np.zeros((rows.size, len(factor.root)))
    columns[:, design.linear(0).own] = linear
    for piece, block, transform in splines:
        columns[:, piece.own] = block.dense(rows) @ transform
    variances = ((columns @ factor.core_inverse()) * columns).sum(axis=1)
    information = -likelihood.derivatives(rows, list(design.predict(theta)[:, rows])).second[0, 0]
    return rows[variances * information > _INTERPOLATED]
