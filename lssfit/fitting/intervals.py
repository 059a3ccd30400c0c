"""The log-probability of an interval as a function of the predictors, for any law.

No law's cdf has derivatives in its shapes. So a narrow interval is integrated over the density, whose derivatives are
exact, and the others have central differences.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lssfit.families.law import Law
from lssfit.numerics.arrays import Floats, Mask, Number
from lssfit.numerics.jets import Jet, assembled, picked, value_of
from lssfit.numerics.tails import log_between

# Lobatto's four-point rule. It has the ends, so it sees an edge anywhere in the interval.
_NODES = np.array([0, 0.5 - 0.05**0.5, 0.5 + 0.05**0.5, 1])
_WEIGHTS = np.array([1, 5, 5, 1]) / 12
_GENTLE_RISE, _GENTLE_BEND = 0.3, 0.004  # of the log-density over the interval; the rule is then good to 1e-9
_SLIVER = 1e-5
_CELLS = 16_384


@dataclass(frozen=True)
class Intervals:
    law: Law
    parameters: Callable[[Sequence[Number]], list[Number]]  # from the predictors
    steps: Callable[[], Floats]  # for each predictor, a change that is small but well above rounding

    def log_probability(self, lower: Floats, upper: Floats, known: list[Floats], etas: Sequence[Number]) -> Number:
        narrow = self._narrow(lower, upper, [*self.parameters([value_of(eta) for eta in etas]), *known])

        def part(method: Callable[..., Number]) -> Callable[[Mask], Number]:
            return lambda rows: method(
                lower[rows], upper[rows], [own[rows] for own in known], [picked(eta, rows) for eta in etas]
            )

        return assembled(narrow, part(self._integrated), part(self.from_tails))

    def _narrow(self, lower: Floats, upper: Floats, theta: list[Number]) -> Mask:
        support = self.law.support
        narrow = (lower > support.lower) & (upper < support.upper) & (not support.whole)
        if narrow.any():
            start, width, own = lower[narrow], (upper - lower)[narrow], [picked(values, narrow) for values in theta]
            a, b, c, d = (self.law.log_density(start + node * width, *own) for node in _NODES)
            share = np.where(self.law.cusp(*own) > 0, _SLIVER, 1)
            narrow[narrow] = (np.abs(d - a) < _GENTLE_RISE) & (np.abs(a + d - b - c) < _GENTLE_BEND * share)
        return narrow

    def _integrated(self, lower: Floats, upper: Floats, known: list[Floats], etas: Sequence[Number]) -> Number:
        theta = [*self.parameters(etas), *known]
        logs = [self.law.log_density(lower + node * (upper - lower), *theta) for node in _NODES]
        level = value_of(logs[0])
        total = sum(weight * np.exp(own - level) for weight, own in zip(_WEIGHTS, logs, strict=True))
        return np.log(total) + (level + np.log(upper - lower))

    def from_tails(self, lower: Floats, upper: Floats, known: list[Floats], etas: Sequence[Number]) -> Number:
        def at(values: Sequence[Number]) -> Floats:
            theta = [*self.parameters(values), *known]
            return log_between(self._tails(lower, theta), self._tails(upper, theta))

        values = [value_of(eta) for eta in etas]
        if not (varying := [k for k, eta in enumerate(etas) if isinstance(eta, Jet)]):
            return at(values)

        def along(moved: Sequence[Number]) -> Floats:
            return at([moved[varying.index(k)] if k in varying else own for k, own in enumerate(values)])

        jet = _differenced(
            along, [values[k] for k in varying], self.steps()[varying], np.broadcast(lower, *values).size
        )
        second = {(varying[i], varying[j]): own for (i, j), own in jet.second.items()}
        return Jet(jet.value, {varying[i]: own for i, own in jet.first.items()}, second)

    def _tails(self, ends: Floats, theta: list[Number]) -> tuple[Floats, Floats]:
        if np.isinf(ends).all():
            return np.where(ends < 0, -np.inf, 0), np.where(ends < 0, 0, -np.inf)
        return self.law.tails_anywhere(ends, *theta)


def _differenced(function: Callable[[Sequence[Number]], Floats], at: list[Number], steps: Floats, rows: int) -> Jet:
    pairs, axes = list(itertools.combinations(range(len(steps)), 2)), np.eye(len(steps))
    moves = np.array([*axes, *(axes[j] + axes[k] for j, k in pairs)]) * steps
    moves = np.concatenate([np.zeros((1, len(steps))), moves, -moves])
    # Several points go in one call, which for a few rows costs no more than one.
    batches = np.array_split(moves, min(len(moves), 1 + len(moves) * rows // _CELLS))
    values = np.concatenate([function([value + own[:, [k]] for k, value in enumerate(at)]) for own in batches])
    above, below = np.split(values[1:], 2)
    jet, rises = Jet(values[0], {}, {}), above + below - 2 * values[0]
    for k, step in enumerate(steps):
        jet.first[k], jet.second[k, k] = (above[k] - below[k]) / (2 * step), rises[k] / step**2
    for together, (j, k) in zip(rises[len(steps) :], pairs, strict=True):
        jet.second[j, k] = (together - rises[j] - rises[k]) / (2 * steps[j] * steps[k])
    return jet
