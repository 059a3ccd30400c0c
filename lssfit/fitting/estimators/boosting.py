"""Component-wise, non-cyclic boosting. The folds advance beside the whole sample, as further rows of one likelihood.

Each parameter offers the term that best fits its scores, at the length of a Newton step along it. That makes the
parameters' gains comparable, so that no parameter starves another, whatever the units. Correlated terms take turns in
tiny steps, so every few steps one is taken along their net move instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lssfit.fitting.estimators.terms import Chosen, Terms, held_out, intercepts, row_weights
from lssfit.fitting.failures import no_start
from lssfit.fitting.likelihood import Likelihood
from lssfit.numerics.arrays import (
    INDICES,
    MATRIX,
    OUT_MATRIX,
    OUT_VECTOR,
    VECTOR,
    Floats,
    Indices,
    kernel,
)
from lssfit.numerics.threads import runs
from lssfit.progress import Report

MOST_STEPS = 10_000
_ROWS_FOR_ONE_FOLD = 10_000  # From here a single fold says well enough when to stop.
_PATIENCE, _WORTH_GOING_ON = 40, 0.1  # steps, and the held-out deviance that they must gain
_INTERCEPT_RATE = 0.5
_PATH_POINTS = 50
_STRIDE_EVERY, _STRIDE_RATE, _LONGEST_STRIDE = 10, 0.2, 2.0  # steps; and in units of their net move


@dataclass(frozen=True)
class Boosted(Chosen):
    gains: list[Floats]  # for each predictor and group, in log-likelihood
    turns: list[Floats]  # likewise, how many steps it had


def boost(
    likelihood: Likelihood,
    terms: Sequence[Terms],
    steps: int | None,
    rate: float,
    folds: int,
    seed: int,
    report: Report,
) -> Boosted:
    weights = row_weights(likelihood)
    tests = held_out(weights.size, folds, seed)[: 0 if steps else 1 if weights.size >= _ROWS_FOR_ONE_FOLD else folds]
    lanes = _Lanes(likelihood, terms, weights * np.vstack([np.ones(weights.size), ~tests]), rate)
    tested, losses = (weights * tests).ravel(), list[float]()
    best, best_at, gained_at = lanes.snapshot(), 0, 0
    for step in range((steps or MOST_STEPS) + 1):
        values = lanes.evaluate()
        if not np.isfinite(values.sum()):  # A link has let a parameter out of its range.
            break
        losses.append(-2 * float(values[weights.size :] @ tested))
        if steps or losses[-1] <= losses[best_at]:
            best, best_at = lanes.snapshot(), step
        gained_at = step if losses[-1] < losses[gained_at] - _WORTH_GOING_ON * likelihood.mean_weight else gained_at
        if not steps and step - gained_at > max(_PATIENCE * 0.1 / rate, step / 5):
            break
        (lanes.advance if (step + 1) % _STRIDE_EVERY else lanes.stride)()
        report(step / steps if steps else step / (step + 300))
    if not losses:
        raise no_start()
    shown = np.unique([best_at, *np.linspace(0, len(losses) - 1, _PATH_POINTS).round().astype(int)]).tolist()
    coefficients, gains, turns = best
    path = [] if steps else [(float(step), losses[step] / float(tested.sum())) for step in shown]
    return Boosted(coefficients, best_at, path, len(losses) - 1, gains, turns)


class _Lanes:
    """One run of boosting for each row of `weights`. Only the first keeps its coefficients."""

    def __init__(self, likelihood: Likelihood, terms: Sequence[Terms], weights: Floats, rate: float) -> None:
        self._terms, self._weights, self._rate = terms, weights, rate
        start, (lanes, rows) = intercepts(likelihood, [own.offset for own in terms]), weights.shape
        repeated = likelihood.observed[np.tile(np.arange(rows), lanes)]
        self._likelihood = replace(likelihood, observed=repeated, weights=None).rounded(1e-2, expected=True)
        self._etas = np.array(
            [np.broadcast_to(b + own.offset, weights.shape) for b, own in zip(start, terms, strict=True)]
        )
        self._scores, self._information, self._moves = np.zeros((3, *self._etas.shape))
        self._coefficients = [np.append(b, np.zeros(len(own.columns) - 1)) for b, own in zip(start, terms, strict=True)]
        self._gains, self._turns = ([np.zeros(own.sizes.size) for own in terms] for _ in range(2))
        self._edges = [np.append(own.starts, len(own.columns)) for own in terms]
        self._before = self._etas.copy(), self.snapshot()

    def snapshot(self) -> tuple[list[Floats], ...]:
        return tuple([own.copy() for own in each] for each in (self._coefficients, self._gains, self._turns))

    def evaluate(self) -> Floats:
        """Each row's log-likelihood, in each lane in turn."""
        values, weights = np.empty(self._weights.size), self._weights.ravel()
        etas, scores, information = (own.reshape(len(own), -1) for own in (self._etas, self._scores, self._information))
        for rows in runs(values.size):
            jet = self._likelihood.derivatives(rows, list(etas[:, rows]))
            values[rows] = jet.value
            for k, score in jet.first.items():
                scores[k, rows] = weights[rows] * score
                # Each estimates the information. Together they are positive, and make an outlier's step short.
                information[k, rows] = 0.5 * weights[rows] * (score**2 + np.maximum(-jet.second.get((k, k), 0.0), 0))
        return values

    def stride(self) -> None:
        """Goes on along the net move since the last stride began."""
        (etas, before), self._before = self._before, (self._etas.copy(), self.snapshot())
        move = self._etas - etas
        slopes, bends = (self._scores * move).sum(axis=(0, 2)), (self._information * move**2).sum(axis=(0, 2))
        lengths = np.clip(min(2 * self._rate, _STRIDE_RATE) * slopes / np.maximum(bends, 1e-300), 0, _LONGEST_STRIDE)
        self._etas += lengths[:, None] * move
        gain, gained = lengths[0] * (slopes[0] - lengths[0] * bends[0] / 2), 1e-300
        gained += sum((now - then).sum() for now, then in zip(self._gains, before[1], strict=True))
        tallies = (self._coefficients, self._gains, self._turns)
        for tally, earlier, share in zip(tallies, before, (lengths[0], gain / gained, lengths[0]), strict=True):
            for now, then in zip(tally, earlier, strict=True):
                now += share * (now - then)  # noqa: PLW2901 - in place

    def advance(self) -> None:
        gains, shifts = np.zeros((2, *self._etas.shape[:2]))
        steps = [self._scores[k] @ own.columns.T for k, own in enumerate(self._terms)]
        for k, own in enumerate(self._terms):
            parts = (self._scores[k], self._information[k], steps[k], self._moves[k], gains[k], shifts[k])
            _offer(own.columns, self._edges[k], own.kept, *parts)
        for lane, k in enumerate(gains.argmax(axis=0).tolist()):
            self._etas[k, lane] += self._rate * self._moves[k, lane]
        self._etas += _INTERCEPT_RATE * shifts[:, :, None]
        for coefficients, shift in zip(self._coefficients, shifts[:, 0], strict=True):
            coefficients[0] += _INTERCEPT_RATE * shift
        if gains[k := int(gains[:, 0].argmax()), 0] > 0:
            self._coefficients[k] += self._rate * steps[k][0]
            group = self._edges[k].searchsorted(np.abs(steps[k][0]).argmax(), side="right") - 1
            self._gains[k][group] += gains[k, 0] * self._rate * (2 - self._rate)
            self._turns[k][group] += 1


@kernel(MATRIX, INDICES, VECTOR, MATRIX, MATRIX, OUT_MATRIX, OUT_MATRIX, OUT_VECTOR, OUT_VECTOR)
def _offer(
    columns: Floats,
    edges: Indices,
    kept: Floats,
    scores: Floats,
    information: Floats,
    steps: Floats,
    moves: Floats,
    gains: Floats,
    shifts: Floats,
) -> None:
    """For each lane, `steps` comes as the gradient, and leaves as the Newton step on the best group alone.

    `moves` is what that does to the rows, and `shifts` is the intercept's own step.
    """
    for lane in range(len(scores)):
        step, move, best, most = steps[lane], moves[lane], 0, 0.0
        shifts[lane] = step[0] / max(information[lane].sum(), 1e-300)
        for group in range(1, edges.size - 1):
            fit = 0.0
            for j in range(edges[group], edges[group + 1]):
                fit += step[j] * step[j] * kept[j] * (2 - kept[j])
            if fit > most:
                best, most = group, fit
        move[:] = 0
        slope = bend = 0.0
        first, last = max(edges[best], 1), edges[best + 1]
        step[:first] = 0
        step[last:] = 0
        for j in range(first, last):
            coefficient = step[j] * kept[j]
            slope += coefficient * step[j]
            step[j] = coefficient
            for i in range(move.size):
                move[i] += coefficient * columns[j, i]
        for i in range(move.size):
            bend += information[lane, i] * move[i] * move[i]
        length = slope / bend if bend > 0 else 0.0
        gains[lane] = 0.5 * length * slope
        for j in range(first, last):
            step[j] *= length
        for i in range(move.size):
            move[i] *= length
