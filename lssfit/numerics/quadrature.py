"""Moments of exp(U) by double-exponential quadrature over the density of U, split at 0, where it may have a cusp."""

from collections.abc import Callable
from functools import cache

import numpy as np

from lssfit.numerics.arrays import Floats, Mask, spread

# (step, reach) of each rule, tried in turn on the rows that the one before did not settle.
_RULES = ((1 / 4, 5), (1 / 8, 12), (1 / 64, 24), (1 / 1024, 24))
_AGREEMENT = 2e-4  # Halving the step about squares the error.
_LOG_UNSEEN, _LOG_REMOTE = np.log(1e-20), np.log(1e-13)
_CELLS = 32_768


def exponential_moments(
    log_density: Callable[..., Floats], order: Floats, *parameters: Floats
) -> tuple[Floats, Floats]:
    """The mean and variance of exp(U), given U's log-density up to a constant. The first parameter is U's scale.

    Moments from `order` up diverge, and are NaN. The exception is a divergence that comes only from values with a
    probability below 1e-20, which no sample will hold: the moment of everything else is then given.
    """
    order, *columns = spread(order, *parameters)
    result = np.full((2, order.size), np.nan)
    pending = np.arange(order.size)
    for rule in _RULES:
        nodes, log_weights = _nodes(*rule)
        unsettled = []
        for start in range(0, pending.size, chunk := max(1, _CELLS // nodes.size)):
            rows = pending[start : start + chunk]
            own = [column.reshape(-1, 1)[rows] for column in columns]
            u = own[0] * nodes
            result[:, rows], settled = _integrate(u, log_density(u, *own) + log_weights, order.ravel()[rows])
            unsettled.append(rows[~settled])
        pending = np.concatenate(unsettled) if unsettled else pending
        if not pending.size:
            break
    return result[0].reshape(order.shape), result[1].reshape(order.shape)


@cache
def _nodes(step: float, reach: float) -> tuple[Floats, Floats]:
    t = np.arange(-3, reach + step / 2, step)[1:]  # An even count, so every second node is the rule of twice the step.
    log_x = t - np.exp(-t)
    return np.concatenate([-np.exp(log_x), np.exp(log_x)]), np.tile(log_x + np.log1p(np.exp(-t)), 2)


def _integrate(u: Floats, log_mass: Floats, order: Floats) -> tuple[Floats, Mask]:
    log_mass = np.fmax(log_mass, -np.inf)  # NaN is an overflow far out in a tail.
    log_mass -= log_mass.max(axis=1, keepdims=True)
    powers = np.arange(3.0)[:, None, None]
    log_excess = np.maximum(u, 0) + np.log(-np.expm1(-np.abs(u)))  # log |exp(u) − 1|, with no overflow
    diverges = (powers >= order[:, None]) & (powers > 0)
    terms = np.exp(np.where(diverges & (log_mass < _LOG_UNSEEN), -np.inf, log_mass + powers * log_excess))

    sizes = terms.sum(axis=2)
    coarse = 2 * terms[:, :, ::2].sum(axis=2)
    ends = terms[:, :, u.shape[1] // 2 - 1] + terms[:, :, -1]
    absent = diverges[:, :, 0] & ~((terms * (log_mass < _LOG_REMOTE)).sum(axis=2) < 1e-6 * sizes)
    complete = ends <= 1e-12 * sizes
    accurate = complete & (np.abs(coarse - sizes) <= _AGREEMENT * sizes)

    shift = np.copysign(terms[1], u).sum(axis=1) / sizes[0]
    moments = np.array([1 + shift, sizes[2] / sizes[0] - shift**2])
    moments[(absent | ~complete)[1:] | absent[1]] = np.nan
    return moments, (accurate | absent).all(axis=0)
