"""The modified Bessel function K, with its derivatives in the order too, which no library has."""

import math

import numpy as np

from lssfit.numerics.arrays import OUT_MATRIX, VECTOR, Floats, Number, kernel
from lssfit.numerics.jets import compose_pair, value_of
from lssfit.numerics.special import kernel_parts

_LOG_NEGLIGIBLE = -36.0
_MOST_NODES = 5_000


def log_bessel_k(order: Number, x: Number) -> Number:
    """log K(x) + x, which does not overflow at any order."""
    return compose_pair(list(kernel_parts(_parts, 6, value_of(order), value_of(x))), order, np.log(x))


@kernel(VECTOR, VECTOR, OUT_MATRIX)
def _parts(orders: Floats, arguments: Floats, out: Floats) -> None:
    # K is half the integral of exp(order t − x cosh t), which the trapezoid rule takes outwards from its peak. The
    # partials in the order and in log x are moments of t and of x (cosh t − 1).
    for i in range(orders.size):
        if i and orders[i] == orders[i - 1] and arguments[i] == arguments[i - 1]:  # as where the shapes are constant
            out[:, i] = out[:, i - 1]
            continue
        order, x = abs(orders[i]), arguments[i]
        curvature = math.hypot(order, x)
        rising = (curvature + order) / 2
        falling, step = x / rising * x / 4, 1 / math.sqrt(20 + 2 * curvature)
        growth = math.expm1(step)
        total, t1, c1, tt, tc, cc = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for sign, outer, inner in ((1.0, rising, falling), (-1.0, falling, rising)):
            grown = 0.0
            for node in range(1, _MOST_NODES):
                grown += growth * (1 + grown)
                t, c = sign * node * step, grown * (outer - inner / (1 + grown))
                if not order * t - c > _LOG_NEGLIGIBLE:
                    break
                weight = math.exp(min(order * t - c, 0.0))  # At absurd orders, rounding could make it positive.
                total, t1, c1 = total + weight, t1 + weight * t, c1 + weight * c
                tt, tc, cc = tt + weight * t * t, tc + weight * t * c, cc + weight * c * c
        t1, c1, sign = t1 / total, c1 / total, math.copysign(1.0, orders[i])
        peak, lift = math.asinh(order / x), order * (order / (curvature + x))
        out[0, i] = order * peak - lift + math.log(total * step / 2)
        out[1, i], out[2, i] = sign * (peak + t1), -(lift + c1)
        out[3, i], out[4, i] = tt / total - t1 * t1, sign * (t1 * c1 - tc / total)
        out[5, i] = cc / total - c1 * c1 - (lift + c1)
