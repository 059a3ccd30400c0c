"""Integrals and long sums of densities, row by row and in logarithms. No row's answer depends on another's.

A function to integrate takes points of shape (rows, nodes) and its parameters as columns.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from lssfit.numerics.arrays import Floats

LogFunction = Callable[..., Floats]

# (step, reach) of each double-exponential rule, tried in turn on the rows that the one before did not settle.
_RULES = ((1 / 6, 6), (1 / 16, 14), (1 / 128, 30))
_AGREEMENT = 2e-5  # Halving the step about squares the error.
_PROBES = np.concatenate([[0], 30.0 ** np.arange(-7, 1)])
_CELLS = 32_768
_LOG_NEGLIGIBLE = -32.0
_END_TERMS = 64  # Further in from an end of a sum, terms that still matter vary slowly enough to be integrated.
_END_WEIGHTS = np.log([*[1] * (_END_TERMS - 2), 23 / 24, 1 / 24])  # Euler and Maclaurin's first correction


def log_total(logs: Floats) -> Floats:
    """Over the last axis. NaN counts as 0: it is an overflow, far out in a tail."""
    logs = np.fmax(logs, -np.inf)
    largest = np.maximum(logs.max(axis=-1, keepdims=True), -1e308)
    return largest[..., 0] + np.log(np.exp(logs - largest).sum(axis=-1))


def log_integral(log_f: LogFunction, start: Floats, stop: Floats, parameters: Sequence[Floats]) -> Floats:
    """From `start`, near which the mass must lie, to `stop`, which may be on either side or infinite.

    `log_f` may return several functions on a leading axis. The first must be finite at `start`.
    """

    def from_zero(t: Floats, start: Floats, span: Floats, *own: Floats) -> Floats:
        if not np.isfinite(span).any():
            return log_f(start + np.sign(span) * t, *own)
        finite = np.isfinite(span)
        x = start + np.where(finite, -span * np.expm1(-t), np.sign(span) * t)
        return log_f(x, *own) + np.where(finite, np.log(np.abs(span)) - t, 0)

    columns = np.array([start, stop - start, *parameters])[:, :, None]
    probed = _in_chunks(lambda *own: from_zero(_PROBES, *own), columns, _PROBES.size)
    probed = probed.reshape(-1, *probed.shape[-2:])[0]
    level = np.abs(probed[:, 1:] - probed[:, :1]) < 1
    scale = 5 * _PROBES[1:][np.maximum(level.cumprod(axis=1).sum(axis=1) - 1, 0), None]
    return _by_rules(from_zero, np.concatenate([[np.minimum(scale, 1)], columns]), _RULES)


def _by_rules(log_f: LogFunction, columns: Floats, rules: Sequence[tuple[float, int]]) -> Floats:
    nodes, log_weights = _nodes(*rules[0])

    def apply(scale: Floats, *own: Floats) -> Floats:
        logs = np.fmax(log_f(scale * nodes, *own) + log_weights, -np.inf)
        largest = np.maximum(logs.max(axis=-1, keepdims=True), -1e308)
        terms = np.exp(logs - largest)
        fine = terms.sum(axis=-1)
        doubt = np.maximum(np.abs(2 * terms[..., ::2].sum(axis=-1) - fine), 1e8 * terms[..., -1])
        return np.stack([np.log(fine * scale[:, 0]) + largest[..., 0], doubt > _AGREEMENT * fine], axis=-1)

    results = _in_chunks(apply, columns, nodes.size)
    totals, unsettled = results[..., 0], results[..., 1].reshape(-1, columns.shape[1]).any(axis=0)
    if rules[1:] and unsettled.any():
        totals[..., unsettled] = _by_rules(log_f, columns[:, unsettled], rules[1:])
    return totals


@cache
def _nodes(step: float, reach: float) -> tuple[Floats, Floats]:
    t = np.arange(-3.4, reach, step)
    log_x = t - np.exp(-t)
    return np.exp(log_x), log_x + np.log1p(np.exp(-t)) + np.log(step)


def _in_chunks(function: LogFunction, columns: Floats, width: int) -> Floats:
    """Keeps temporaries in cache. The function's result has the rows on its last axis but one."""
    rows = max(1, _CELLS // width)
    return np.concatenate([function(*columns[:, i : i + rows]) for i in range(0, columns.shape[1], rows)], axis=-2)


def log_series(log_f: LogFunction, start: Floats, stop: Floats, parameters: Sequence[Floats]) -> Floats:
    """The sum over the whole numbers from `start` to `stop`, in either direction. It must have no narrow inner peak."""
    columns = np.array([start, np.where(stop < start, -1.0, 1.0), np.abs(stop - start) + 1, *parameters])[:, :, None]
    totals, counts, fewer = np.empty(start.size), columns[2, :, 0], 0

    def short(offsets: Floats, start: Floats, step: Floats, count: Floats, *own: Floats) -> Floats:
        logs = log_f(start + step * np.minimum(offsets, count - 1), *own)
        return log_total(np.where(offsets < count, logs, -np.inf))[:, None]

    for width in (1, 4, 12, 32, 2 * _END_TERMS):
        if (rows := (counts > fewer) & (counts <= width)).any():
            offsets = np.arange(float(width))
            totals[rows] = _in_chunks(lambda *own, at=offsets: short(at, *own), columns[:, rows], width)[:, 0]
        fewer = width
    if (rows := ~(counts <= fewer)).any():
        start, stop, own = start[rows], stop[rows], [values[rows] for values in parameters]
        totals[rows] = _from_end(log_f, start, stop, own)
        if (finite := np.isfinite(stop)).any():
            other_half = _from_end(log_f, stop[finite], start[finite], [values[finite] for values in own])
            halved = rows.nonzero()[0][finite]
            totals[halved] = np.logaddexp(totals[halved], other_half)
    return totals


def _from_end(log_f: LogFunction, start: Floats, stop: Floats, parameters: Sequence[Floats]) -> Floats:
    """The half of a long sum that is nearer to `start`, or all of an endless one."""
    step = np.sign(stop - start)

    def first_terms(start: Floats, step: Floats, *own: Floats) -> Floats:
        logs = log_f(start + step * np.arange(_END_TERMS), *own)
        return np.stack([log_total(logs + _END_WEIGHTS), logs[:, -1] - logs[:, 0]], axis=-1)

    totals, fall = _in_chunks(first_terms, np.array([start, step, *parameters])[:, :, None], _END_TERMS).T
    if (rows := fall > _LOG_NEGLIGIBLE).any():
        begin, middle = (start + step * (_END_TERMS - 1.5))[rows], ((start + stop) / 2)[rows]
        own = [values[rows] for values in parameters]
        rest = log_integral(lambda u, *own: log_f(np.exp(u), *own) + u, np.log(begin), np.log(middle), own)
        totals[rows] = np.logaddexp(totals[rows], rest)
    return totals
