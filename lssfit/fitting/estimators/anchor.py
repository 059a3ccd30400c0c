"""Anchor regression for any family: the log-likelihood less ½ (γ − 1) ‖Ps‖², with s the standardised scores of mu.

The penalty acts through mu alone. The other parameters in it, and the information that standardises it, are held at the
last round's values, so those parameters stay calibrated to the rows.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.design import Design
from lssfit.fitting.estimators.terms import row_weights
from lssfit.fitting.information import expected_information, scores, varied
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximise import maximise, maximise_from
from lssfit.fitting.maximum import Maximum
from lssfit.fitting.objective import Local, Objective, RowObjective
from lssfit.fitting.problem import OneFamily
from lssfit.fitting.sums import Sums, per_row
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import Jet

_GAMMAS = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0)
_GROUPS = 10
_LEAST_GAMMA = 1e-6  # At 0 nothing would determine the intercept.
_SETTLED_WITH_SMOOTHS = 3e-3  # Their own tolerance moves each round by about this much.
_MOST_ROUNDS, _SETTLED = 60, 1e-5  # of deviance


def anchored(
    problem: OneFamily, anchors: Floats, gamma: float | None
) -> tuple[Maximum, float, list[tuple[float, float]]]:
    """`anchors` has an intercept. Returns the fit, its gamma, and each gamma tried with its worst deviance."""
    plain, root = maximise(problem), np.sqrt(weights := row_weights(problem.likelihood))
    basis = np.linalg.qr((anchors * root).T).Q.T * root
    if gamma is not None:
        return _at(gamma, problem, basis, plain), gamma, []
    etas = list(problem.design.predict(plain.theta))
    # The groups run along the direction in which the anchors shift the plain fit's residuals.
    residuals = scores(problem.likelihood, etas, 0) / np.sqrt(expected_information(problem.likelihood, etas, 0))
    shifts = (basis @ residuals) @ basis / weights
    shifts = np.round(shifts / (shifts.std() or 1), 8)
    cuts = np.quantile(shifts, np.arange(1, _GROUPS) / _GROUPS, method="lower")
    groups = np.unique(cuts.searchsorted(shifts), return_inverse=True)[1]

    def worst(maximum: Maximum) -> float:
        values = problem.likelihood.values(slice(None), list(problem.design.predict(maximum.theta)))
        return float((-2 * np.bincount(groups, values) / np.bincount(groups, weights)).max())

    best, chosen, path = plain, 1.0, [(1.0, worst(plain))]
    for trial in _GAMMAS:
        try:
            path.append((trial, worst(found := _at(trial, problem, basis, best))))
        except FitError:
            break
        if path[-1][1] >= path[-2][1]:
            break
        best, chosen = found, trial
    return best, chosen, path


def _at(gamma: float, problem: OneFamily, basis: Floats, maximum: Maximum) -> Maximum:
    likelihood, etas = problem.likelihood, problem.design.predict(maximum.theta)
    tolerance = _SETTLED_WITH_SMOOTHS if maximum.smooths else _SETTLED
    for _ in range(_MOST_ROUNDS):
        information = expected_information(likelihood, list(etas), 0)
        held = _Anchored(
            design=problem.design,
            likelihood=likelihood,
            row_number=problem.row_number,
            report=problem.report,
            smoothing=maximum.log_penalties,
            pull=max(gamma, _LEAST_GAMMA) - 1,
            basis=basis / np.sqrt(information),
            etas=etas,
        )
        maximum = maximise_from(held, maximum.start if maximum.is_stuck else maximum.theta)
        before, etas = etas, problem.design.predict(maximum.theta)
        gain = (likelihood.values(slice(None), list(etas)) - likelihood.values(slice(None), list(before))).sum()
        if max(information @ (etas[0] - before[0]) ** 2, abs(gain) / likelihood.mean_weight / 100) < tolerance:
            return maximum
    raise FitError("not_converged", f"The anchored fit did not settle at gamma {gamma:g}. Choose one nearer to 1.")


@dataclass(frozen=True, kw_only=True)
class _Anchored(OneFamily):
    pull: float  # γ − 1
    basis: Floats  # Its product with the scores of mu is the coordinates of Ps.
    etas: Floats

    def objective(self, width: float, *, expected: bool) -> Objective:
        return _Objective(self, self.likelihood.rounded(width, expected=expected))


@dataclass(frozen=True, eq=False)
class _Apart:
    """Mu and the other parameters each see the last round's of the other.

    Below γ = 1 the penalty is a reward, which a growing sigma would otherwise let outrun the likelihood.
    """

    likelihood: Likelihood
    etas: Floats

    @property
    def mean_weight(self) -> float:
        return self.likelihood.mean_weight

    def values(self, rows: slice, etas: list[Number]) -> Number:
        held = self.etas[:, rows]
        return self.likelihood.values(rows, [etas[0], *held[1:]]) + self.likelihood.values(rows, [held[0], *etas[1:]])

    def derivatives(self, rows: slice, etas: list[Number]) -> Jet:
        return self.values(rows, [Jet.variable(eta, k) for k, eta in enumerate(etas)])


@dataclass(frozen=True)
class _Objective:
    problem: _Anchored
    likelihood: Likelihood

    @property
    def design(self) -> Design:
        return self.problem.design

    @property
    def mean_weight(self) -> float:
        return self.likelihood.mean_weight

    def _shift(self, theta: Floats) -> tuple[Floats, Floats]:
        """The coordinates of Ps, and their derivatives in the coefficients."""
        basis, shift = self.problem.basis, np.zeros(len(self.problem.basis))
        slopes = [Sums(self.design) for _ in basis]
        for rows, etas in self.design.predictions(theta):
            jet = self.likelihood.unweighted(rows, varied([etas[0], *self.problem.etas[1:, rows]], 0))
            shift += basis[:, rows] @ per_row(jet.first[0], rows.stop - rows.start)
            for sums, column in zip(slopes, basis[:, rows], strict=True):
                sums.add(rows, Jet(0.0, {0: column * jet.second[0, 0]}, {}))
        return shift, np.array([sums.gradient() for sums in slopes])

    def value(self, theta: Floats) -> float:
        return local.value if (local := self.expand(theta)) else -math.inf

    def expand(self, theta: Floats, floor: float = -math.inf) -> Local | None:
        rows = self.likelihood if self.problem.pull >= 0 else _Apart(self.likelihood, self.problem.etas)
        if (local := RowObjective(self.design, rows).expand(theta)) is None:
            return None
        (shift, slopes), pull = self._shift(theta), self.problem.pull
        if not (value := local.value - 0.5 * pull * float(shift @ shift)) >= floor:
            return None
        curvature = replace(local.curvature, core=local.curvature.core + pull * slopes.T @ slopes)
        return replace(local, value=value, gradient=local.gradient - pull * shift @ slopes, curvature=curvature)
