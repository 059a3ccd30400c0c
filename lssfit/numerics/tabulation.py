"""Evaluates a costly function of one variable at many points, by way of a table."""

from collections.abc import Callable

import numpy as np

from lssfit.numerics.arrays import Floats

_INTERVALS = 400
_TOLERANCE = 1e-8


def tabulated(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    """Cubics on the arcsinh scale, each checked at its middle. Where one is off, the function itself is used."""
    t = np.arcsinh(x)
    lowest, step = t.min(), np.ptp(t) / (_INTERVALS - 0.5)
    if x.size < 8 * _INTERVALS or not 0 < step < np.inf:
        return function(x)
    values = function(np.sinh(lowest + step * np.arange(-1, _INTERVALS + 1.5, 0.5))[:, None])[:, 0]
    before, start, end, after = (values[::2][k : k + _INTERVALS] for k in range(4))
    square, cube = (before + end) / 2 - start, (after - before) / 6 + (start - end) / 2
    slope = end - start - square - cube
    right = np.abs(start + slope / 2 + square / 4 + cube / 8 - values[3::2][:_INTERVALS]) < _TOLERANCE
    position = (t - lowest) / step
    k = position.astype(np.intp)
    share = position - k
    result = start[k] + share * (slope[k] + share * (square[k] + share * cube[k]))
    if not right.all() and (off := ~right[k]).any():
        result[off] = function(x[off][:, None])[:, 0]
    return result
