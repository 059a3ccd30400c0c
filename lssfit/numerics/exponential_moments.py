"""Moments of exp(U) by double-exponential quadrature over the density of U, split at 0, where it may have a cusp."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from lssfit.numerics.arrays import MATRIX, OUT_MATRIX, VECTOR, Floats, inlined, kernel

# (step, reach) of each rule, tried in turn on the rows that the one before did not settle.
_RULES = ((1 / 4, 8), (1 / 8, 12), (1 / 64, 24), (1 / 1024, 24))
_AGREEMENT = 2e-4  # Halving the step about squares the error.
_ROUGH_AGREEMENT = 5e-3  # All that the finest rule can do for a density with an edge.
_LOG_UNSEEN, _LOG_REMOTE = math.log(1e-20), math.log(1e-13)
_CELLS = 49_152  # With fewer, two threads mostly wait for Python's lock.


def exponential_moments(
    log_density: Callable[..., Floats], order: Floats, scale: Floats, *parameters: Floats
) -> tuple[Floats, Floats]:
    """The mean and variance of exp(U), given U's log-density up to a constant. `scale` is a typical |U|.

    Moments from `order` up diverge, and are NaN. The exception is a divergence that comes only from values with a
    probability below 1e-20, which no sample will hold: the moment of everything else is then given.
    """
    columns = np.empty((2 + len(parameters), *np.broadcast(order, scale, *parameters).shape))
    for k, values in enumerate((order, scale, *parameters)):
        columns[k] = values
    result = _by_rules(log_density, columns.reshape(len(columns), -1), _RULES)
    return result[:, 0].reshape(columns.shape[1:]), result[:, 1].reshape(columns.shape[1:])


def _by_rules(log_density: Callable[..., Floats], columns: Floats, rules: tuple[tuple[float, int], ...]) -> Floats:
    nodes, log_weights = _nodes(*rules[0])
    result, chunk = np.empty((columns.shape[1], 3)), max(1, _CELLS // nodes.size)
    for start in range(0, len(result), chunk):
        order, scale, *own = columns[:, start : start + chunk, None]
        u = scale * nodes
        levels = log_density(u, *own) + log_weights
        levels -= np.fmax.reduce(levels, axis=1, keepdims=True)
        _integrate(u, levels, np.exp(levels), np.expm1(u), order.ravel(), result[start : start + chunk])
    if not rules[1:]:
        result[~(result[:, 2] < _ROUGH_AGREEMENT)] = np.nan
    elif (unsettled := (~(result[:, 2] < _AGREEMENT)).nonzero()[0]).size:
        result[unsettled] = _by_rules(log_density, columns[:, unsettled], rules[1:])
    return result


@cache
def _nodes(step: float, reach: float) -> tuple[Floats, Floats]:
    t = np.arange(-3, reach + step / 2, step)[1:]  # An even count, so every second node is the rule of twice the step.
    log_x = t - np.exp(-t)
    return np.concatenate([-np.exp(log_x), np.exp(log_x)]), np.tile(log_x + np.log1p(np.exp(-t)), 2)


@inlined
def _add(sums: Floats, times: float, mass: float, first: float, second: float) -> None:
    sums[0] += times * mass
    sums[1] += times * first
    sums[2] += times * second


@kernel(MATRIX, MATRIX, MATRIX, MATRIX, VECTOR, OUT_MATRIX)
def _integrate(u: Floats, levels: Floats, masses: Floats, excesses: Floats, order: Floats, out: Floats) -> None:
    """Writes each row's mean, variance, and how far the rule of twice the step disagrees.

    `masses` and `excesses` are exp(levels) and expm1(u), which NumPy works out faster.
    """
    count = u.shape[1]
    # Sums of mass × |exp(u) − 1|^power, by power: over all nodes, every second, the two ends, and the remote ones.
    sums = np.empty((4, 3))
    fine, coarse, ends, remote = sums[0], sums[1], sums[2], sums[3]
    for i in range(len(u)):
        sums[:], shift = 0, 0.0
        for j in range(count):
            level, x, mass, excess = levels[i, j], u[i, j], masses[i, j], abs(excesses[i, j])
            if not level + 2 * max(x, 0.0) > -100:  # Or NaN, which is an overflow far out in a tail.
                continue
            first = mass * excess if x < 40 else math.exp(level + x)
            second = first * excess if x < 40 else math.exp(level + 2 * x)
            if level < _LOG_UNSEEN:
                first, second = first if order[i] > 1 else 0.0, second if order[i] > 2 else 0.0
            shift += math.copysign(first, x)
            _add(fine, 1, mass, first, second)
            if j % 2:
                _add(coarse, 2, mass, first, second)
            if level < _LOG_REMOTE:
                _add(remote, 1, mass, first, second)
            if j == count - 1 or j == count // 2 - 1:
                _add(ends, 1, mass, first, second)
        shift /= fine[0]
        out[i, 0], out[i, 1], out[i, 2] = 1 + shift, fine[2] / fine[0] - shift**2, 0
        for power in range(3):
            absent = power > 0 and power >= order[i] and not remote[power] < 1e-6 * fine[power]
            complete = ends[power] <= 1e-12 * fine[power]
            if not absent:
                out[i, 2] += abs(coarse[power] / fine[power] - 1) if complete else 1.0
            if absent or not complete:
                out[i, max(power - 1, 0) : 2] = np.nan
                break
