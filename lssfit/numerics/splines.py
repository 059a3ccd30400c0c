"""Cubic B-splines on equal intervals."""

import numba
import numpy as np

from lssfit.numerics.arrays import INDEX, OUT_MATRIX, VECTOR, Codes, Floats, kernel
from lssfit.numerics.blocks import Banded


def cubic_b_splines(x: Floats, origin: float, scale: float, start: float, intervals: int) -> Banded:
    """The basis at start + scale × (x − origin), with knots at 0, 1, …, `intervals`, and straight lines beyond them."""
    first, values = np.empty(x.size, dtype=np.int32), np.empty((x.size, 4))
    _cubic_b_splines(x, origin, scale, start, intervals, first, values)
    return Banded(first, values, intervals + 3)


@kernel(VECTOR, numba.float64, numba.float64, numba.float64, INDEX, numba.int32[::1], OUT_MATRIX)
def _cubic_b_splines(
    x: Floats, origin: float, scale: float, start: float, intervals: int, first: Codes, values: Floats
) -> None:
    for i in range(x.size):
        position = start + scale * (x[i] - origin)
        inside = min(position, intervals) if position > 0 else 0.0  # NaN lands on 0 too, and comes out as NaN.
        first[i] = min(int(inside), intervals - 1)
        t, beyond = inside - first[i], position - inside
        s = 1 - t
        values[i, 0] = s * s * (s / 6 - beyond / 2)
        values[i, 1] = 2 / 3 + t * t * (t / 2 - 1) + beyond * t * (1.5 * t - 2)
        values[i, 2] = 2 / 3 + s * s * (s / 2 - 1) - beyond * s * (1.5 * s - 2)
        values[i, 3] = t * t * (t / 6 + beyond / 2)
