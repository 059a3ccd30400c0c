"""The group lasso over all parameters at once, by proximal Newton steps on the groups that may be active.

A group's penalty is λ √(its size) times the standard deviation of its parameter's total score at the solution, as in
the scaled lasso. So one λ, a z-score, serves every parameter in any units.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numba
import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.design import Design, Predictor
from lssfit.fitting.estimators.terms import Chosen, Terms, held_out, intercepts, row_weights
from lssfit.fitting.failures import no_start
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.objective import Local, RowObjective
from lssfit.numerics.arrays import INDICES, MATRIX, OUT_VECTOR, VECTOR, Floats, Indices, Number, kernel
from lssfit.numerics.blocks import Dense
from lssfit.numerics.jets import Jet
from lssfit.progress import Report

_RATIO, _SMALLEST = 0.85, 0.25
_COARSE_RATIO, _COARSE_ABOVE = 0.6, 12  # No criterion stops where a term of such a z-score is still left out.
_ON_THE_WAY, _ON_THE_PATH, _AT_THE_END = 5.0, 0.02, 1e-7  # of deviance left to gain
_MOST_STEPS, _MOST_SWEEPS = 150, 1_000
_LONGEST_STEP = 2.0
_PATIENCE, _CLEARLY_WORSE = 4, 20  # points of the path, and deviance
_NOISE = 2.5  # Above this penalty, a real term may yet enter.


def lasso(
    likelihood: Likelihood,
    terms: Sequence[Terms],
    size: float,
    penalty: float | None,
    folds: int | None,
    seed: int,
    report: Report,
    *,
    relax: bool,
) -> Chosen:
    """At `penalty` if there is one, else by cross-validation if there are `folds`, else by BIC."""
    start, weights = intercepts(likelihood, [own.offset for own in terms]), row_weights(likelihood)
    whole = _Path(likelihood, terms, start)
    tests = list(held_out(weights.size, folds, seed)) if folds and not penalty else []
    trials = [_Path(replace(likelihood, weights=weights * ~test), terms, start) for test in tests]
    points: list[tuple[float, float]] = []
    best, best_at, grid = whole.coefficients, 0, list(_grid(whole.entry, penalty))
    entry = math.inf
    for number, at in enumerate(grid, 1):
        if number < len(grid) and grid[number] > max(entry, _NOISE):
            continue  # No term is about to enter, and until one does the criterion only falls.
        try:
            for path in (whole, *trials):
                path.solve(at, _ON_THE_WAY if at > _COARSE_ABOVE else _ON_THE_PATH)
        except FitError:
            if penalty or not points:
                raise
            break
        if trials:
            lost = (path.log_likelihoods()[test] @ weights[test] for path, test in zip(trials, tests, strict=True))
            criterion = float(-2 * sum(lost) / weights.sum())
        else:
            criterion = -2 * whole.local.value + math.log(size) * whole.df
        if not math.isfinite(criterion) and points:
            break
        points.append((at, criterion))
        entry, since = whole.entry, len(points) - 1 - best_at
        if penalty or criterion <= points[best_at][1]:
            best, best_at, since = whole.coefficients, len(points) - 1, 0
        report(number / len(grid))
        # With about as many coefficients as rows the likelihood is unbounded, and BIC falls again.
        worse = (criterion - points[best_at][1]) * (weights.sum() if trials else 1) / likelihood.mean_weight
        past = at < _NOISE and (since >= _PATIENCE or (since > 1 and worse > _CLEARLY_WORSE))
        if not penalty and (past or whole.df > weights.size / 2):
            break
    at = points[best_at][0]
    best = whole.settled(best, at, _ON_THE_PATH if relax else _AT_THE_END)
    if relax:
        with suppress(FitError):  # It was the penalty that kept the likelihood bounded.
            best = whole.relaxed(at)
    return Chosen(best, at, points, whole.iterations)


def _grid(entry: float, last: float | None) -> Iterator[float]:
    at = max(entry, _SMALLEST)
    while at > (last or _SMALLEST):
        yield at
        at *= _COARSE_RATIO if at > _COARSE_ABOVE else _RATIO
    yield last or _SMALLEST


@dataclass(frozen=True, eq=False)
class _Scored:
    """A likelihood that keeps the rows' scores, from which the gradient in the idle columns follows."""

    likelihood: Likelihood
    scores: Floats

    @property
    def mean_weight(self) -> float:
        return self.likelihood.mean_weight

    def values(self, rows: slice, etas: list[Number]) -> Floats:
        return self.likelihood.values(rows, etas)

    def derivatives(self, rows: slice, etas: list[Number]) -> Jet:
        jet = self.likelihood.derivatives(rows, etas)
        for k, partial in jet.first.items():
            self.scores[k, rows] = partial
        return jet


class _Path:
    def __init__(self, likelihood: Likelihood, terms: Sequence[Terms], start: Floats) -> None:
        self._terms, self._weights = terms, row_weights(likelihood)
        self._inverse_weights = np.where(self._weights > 0, 1 / self._weights, 0)
        self._scored = _Scored(likelihood.rounded(1e-3, expected=True), np.zeros((len(terms), self._weights.size)))
        parameters = likelihood.family.parameters
        self._units = np.array([np.inf if parameters[name].link.has_units else 1 for name in likelihood.free])
        self.coefficients = [np.append(own, np.zeros(len(t.columns) - 1)) for own, t in zip(start, terms, strict=True)]
        self._working = [np.arange(own.sizes.size) == 0 for own in terms]
        self._penalties: list[Floats] = [np.zeros(own.sizes.size) for own in terms]
        self._shares, self._admits = [np.ones(own.sizes.size) for own in terms], True
        self._scale = 1 if likelihood.free[:2] == ["mu", "sigma"] else None
        self.iterations = 0
        self._rebuild()

    @property
    def df(self) -> int:
        return sum(1 + int(np.count_nonzero(own[1:])) for own in self.coefficients)

    @property
    def entry(self) -> float:
        """The largest λ at which a further term would enter."""
        each = zip(self._pulls(), self._unit_penalties(), self._terms, self.coefficients, strict=True)
        ratios = (np.nan_to_num(pull / unit)[1:][own.by_group(beta**2)[1:] == 0] for pull, unit, own, beta in each)
        return max(float(own.max(initial=0)) for own in ratios)

    def settled(self, coefficients: list[Floats], at: float, tolerance: float) -> list[Floats]:
        self.coefficients = coefficients
        self._rebuild()
        self.solve(at, tolerance)
        return self.coefficients

    def relaxed(self, at: float) -> list[Floats]:
        """Lifts most of the penalty from the groups whose z-scores are far beyond it, and admits no other."""
        for k, (own, unit) in enumerate(zip(self._terms, self._unit_penalties(), strict=True)):
            z = np.sqrt(own.by_group(self.coefficients[k] ** 2)) * unit / own.sizes
            self._shares[k] = 1 / (1 + (z / at) ** 2)
            self._working[k] = (z > 0) | (np.arange(z.size) == 0)
        self._admits = False
        return self.settled(self.coefficients, at, _AT_THE_END)

    def log_likelihoods(self) -> Floats:
        parts = self._objective.design.predictions(self.local.theta)
        return np.concatenate([self._scored.likelihood.unweighted(rows, etas) for rows, etas in parts])

    def _unit_penalties(self) -> list[Floats]:
        spreads = np.sqrt(self._scored.scores**2 @ self._inverse_weights)
        return [np.append(0, spread * np.sqrt(own.sizes[1:])) for spread, own in zip(spreads, self._terms, strict=True)]

    def _pulls(self) -> list[Floats]:
        pairs = zip(self._terms, self._scored.scores, strict=True)
        return [np.sqrt(own.by_group((own.columns @ scores) ** 2)) for own, scores in pairs]

    def _rebuild(self) -> None:
        self._used = [np.repeat(working, own.sizes) for working, own in zip(self._working, self._terms, strict=True)]
        predictors = [
            Predictor(Dense(own.columns[used]), [], own.offset, used.sum() == 1 and not np.ndim(own.offset))
            for own, used in zip(self._terms, self._used, strict=True)
        ]
        self._objective = RowObjective(Design(predictors, self._weights.size), self._scored)
        theta = np.concatenate([own[used] for own, used in zip(self.coefficients, self._used, strict=True)])
        if (local := self._objective.expand(theta)) is None:
            raise no_start()
        self.local = local

    def solve(self, at: float, tolerance: float) -> None:
        for _ in range(_MOST_STEPS):
            if self.df > 0.75 * self._weights.size > 10:
                break
            self._penalties = [
                at * own * share for own, share in zip(self._unit_penalties(), self._shares, strict=True)
            ]
            wanted = [pull > penalty for pull, penalty in zip(self._pulls(), self._penalties, strict=True)]
            if self._admits and any((own & ~working).any() for own, working in zip(wanted, self._working, strict=True)):
                self._working = [own | working for own, working in zip(wanted, self._working, strict=True)]
                self._rebuild()
            if not self._step(tolerance):
                return
        if self.df > 0.75 * self._weights.size > 10 or self._step(10 * _ON_THE_PATH):
            detail = "The lasso did not converge: the likelihood is unbounded, or a shape runs to a limit."
            raise FitError("not_converged", f"{detail} Give a larger `penalty`, or choose a simpler family.")

    def _step(self, tolerance: float) -> bool:
        """Says whether it moved."""
        design, local = self._objective.design, self.local
        sizes = np.concatenate([own.sizes[working] for own, working in zip(self._terms, self._working, strict=True)])
        penalties = np.concatenate([own[working] for own, working in zip(self._penalties, self._working, strict=True)])
        edges, target = np.append(0, np.cumsum(sizes)), local.theta.copy()

        def penalty(theta: Floats) -> float:
            return float(penalties @ np.sqrt(np.add.reduceat(theta**2, edges[:-1])))

        tolerance *= self._scored.mean_weight
        _descend(_convex(local, design, self._scale), local.gradient.copy(), edges, penalties, 1e-3 * tolerance, target)
        step, height = target - local.theta, local.value - penalty(local.theta)
        if not (promised := float(step @ local.gradient) - penalty(target) + penalty(local.theta)) > tolerance:
            return False
        share = min(1, float(np.min(_LONGEST_STEP * self._units / np.sqrt(np.bincount(design.owner, step**2)))))
        while share * promised > 1e-3 * tolerance:
            theta = target if share == 1 else local.theta + share * step
            if found := self._objective.expand(theta, height + penalty(theta) + 1e-3 * share * promised):
                self.local, self.iterations = found, self.iterations + 1
                self.coefficients = [np.zeros(used.size) for used in self._used]
                for k, (own, used) in enumerate(zip(self.coefficients, self._used, strict=True)):
                    own[used] = theta[design.linear(k).own]
                return True
            share /= 3
        self._objective.expand(local.theta)  # The scores are those of the last point tried.
        return False


def _convex(local: Local, design: Design, scale: int | None) -> Floats:
    """The curvature, or the nearest to hand that is positive definite.

    It has no block between mu and the `scale`. That would count on a penalty that stays as it is while sigma moves.
    """
    between = np.outer(design.owner == 0, design.owner == scale)
    apart = replace(local.curvature, core=np.where(between | between.T, 0, local.curvature.core))
    metric = design.mass * np.maximum(local.row_information[design.owner], 1e-300)
    for coupling, damping in ((1, 1e-8), (0.6, 1e-8), *((0, 10.0**power) for power in range(-3, 6))):
        if (curvature := apart.loosened(design.kin, coupling)).factorise(damping * metric):
            break
    return curvature.core + np.diag(2 * damping * metric)


@kernel(MATRIX, OUT_VECTOR, INDICES, VECTOR, numba.float64, OUT_VECTOR)
def _descend(
    curvature: Floats, gradient: Floats, edges: Indices, penalties: Floats, tolerance: float, theta: Floats
) -> None:
    """Maximises the penalised quadratic one group at a time, each under a bound on its own curvature."""
    bounds, trial = np.zeros(penalties.size), np.empty(theta.size)
    for group in range(penalties.size):
        for j in range(edges[group], edges[group + 1]):
            total = 0.0
            for k in range(edges[group], edges[group + 1]):
                total += abs(curvature[j, k])
            bounds[group] = max(bounds[group], total)
    for _ in range(_MOST_SWEEPS):
        gained = 0.0
        for group in range(penalties.size):
            squares = 0.0
            for j in range(edges[group], edges[group + 1]):
                trial[j] = theta[j] + gradient[j] / bounds[group]
                squares += trial[j] * trial[j]
            pull = bounds[group] * math.sqrt(squares)
            kept = 1 - penalties[group] / pull if pull > penalties[group] else 0.0
            for j in range(edges[group], edges[group + 1]):
                change = kept * trial[j] - theta[j]
                if change != 0:
                    theta[j] = kept * trial[j]
                    gained += bounds[group] * change * change
                    for k in range(theta.size):
                        gradient[k] -= change * curvature[j, k]
        if gained < tolerance:
            return
