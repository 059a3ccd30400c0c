"""Starting values: least squares for mu, then the family's own guesses from what is left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lssfit.families.domains import REALS
from lssfit.families.law import Average, Start
from lssfit.fitting.design import Design
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximum import Maximum
from lssfit.fitting.objective import RowObjective
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import Jet

_MUCH_CUT = 0.05
_REACHES = np.array([1, 6])  # beyond a limit, in distances from it to the rows


def starts(design: Design, likelihood: Likelihood) -> list[Floats]:
    """The likeliest first. Only if none of them is valid, as a link can bring about, those with a constant mu."""
    objective = RowObjective(design, likelihood)
    for constant in (False, True):
        guesses = _guesses(design, likelihood, constant=constant)
        values = np.array([objective.value(theta) for theta in guesses])
        if valid := [guesses[k] for k in np.argsort(-values, kind="stable") if values[k] > -np.inf]:
            return valid
    return []


def start_near(design: Design, likelihood: Likelihood, etas: Mapping[str, Floats]) -> Floats:
    theta = np.zeros(design.size)
    for k, name in enumerate(likelihood.free):
        own = Design(design.predictors[k : k + 1], design.rows)
        target = np.broadcast_to(etas[name] - likelihood.origin * (name == "mu"), design.rows)
        _copy(own, _least_squares(own, target, None), design, k, theta)
    return theta


def _copy(alone: Design, coefficients: Floats, design: Design, k: int, theta: Floats) -> None:
    """From a design of one predictor to its place among all."""
    for piece in alone.pieces:
        theta[(design.piece_of(k, piece.smooth) if piece.smooth else design.linear(k)).own] = coefficients[piece.own]


def beyond_the_limits(design: Design, likelihood: Likelihood, best: Maximum) -> list[Floats]:
    """Truncated rows may be only a tail of the parent. So these starts have mu beyond each limit that cuts much off."""
    if not likelihood.truncation or "mu" in likelihood.fixed:
        return []
    parameter, moved = likelihood.family.parameters["mu"], []
    line, eta = parameter.domain.to_line, design.predict(best.start)[0].mean()
    fitted = [*likelihood.parameters(list(design.predict(best.theta))), *likelihood.observed.known]
    for side, end in enumerate(likelihood.truncation):
        if np.exp(likelihood.law.tails_anywhere(end, *fitted)[side]).mean() < _MUCH_CUT:
            continue
        limit = line.apply(likelihood.law.rough_mu(end, Average(None)))
        for shift in parameter.link.apply(line.inverse(limit + _REACHES * (limit - line.apply(parameter.at(eta))))):
            if np.isfinite(shift + limit).all():
                moved.append(best.start.copy())
                moved[-1][design.linear(0).own] += design.predictors[0].linear.columns.mean(axis=1) * (shift - eta)
    return moved


def predictor_units(likelihood: Likelihood, sizes: Sequence[float]) -> Floats:
    """For each predictor, a change that is large but not absurd: 1, unless its link has units."""
    units = np.ones(len(sizes))  # Those are the predictors' root mean squares at the start.
    for k, name in enumerate(likelihood.free):
        parameter = likelihood.family.parameters[name]
        if not parameter.link.has_units:
            continue
        size = sizes[k]
        if name == "mu":
            rough = parameter.link.apply(likelihood.rough_mu)
            size = float(np.std(rough[np.isfinite(rough)])) or size
        elif parameter.domain is REALS:  # A shape, which may have to run far on this scale to reach a limit.
            size = max(size, 1, *(abs(limit.reached) for limit in parameter.limits))
        units[k] = size or 1
    return units


def _guesses(design: Design, likelihood: Likelihood, *, constant: bool) -> list[Floats]:
    law, y, average = likelihood.law, likelihood.observed.for_starts, likelihood.average
    if "mu" in likelihood.fixed:
        guesses = law.starts(y, np.full(design.rows, likelihood.fixed["mu"]), average)
        return [_completed(design, likelihood, np.zeros(design.size), guess) for guess in guesses]
    parameter, own = likelihood.family.parameters["mu"], Design(design.predictors[:1], design.rows)
    target = parameter.link.apply(
        np.full(design.rows, average(likelihood.rough_mu)) if constant else likelihood.rough_mu
    )
    if not np.isfinite(target).all():
        return []
    rough = _least_squares(own, target, likelihood.weights)
    eta, thetas = own.predict(rough)[0], []
    for guess in law.starts(y, parameter.at(eta), average):
        change = parameter.link.apply(guess[0]) - eta
        if len(own.pieces) > 1 and np.ptp(change) > 1e-9 * np.ptp(eta):
            fitted = _least_squares(own, eta + change, likelihood.weights)
        else:
            fitted = rough.copy()
            fitted[own.linear(0).own] += own.predictors[0].linear.columns @ change / design.rows
        theta = np.zeros(design.size)
        _copy(own, fitted, design, 0, theta)
        thetas.append(_completed(design, likelihood, theta, guess))
    return thetas


def _completed(design: Design, likelihood: Likelihood, theta: Floats, guess: Start) -> Floats:
    values = dict(zip(likelihood.family.parameters, guess, strict=True))
    for k, name in enumerate(likelihood.free):
        if name != "mu":
            link, value = likelihood.family.parameters[name].link, np.asarray(values[name], dtype=float)
            eta = link.apply(value)
            if not np.isfinite(eta).all() and name != "sigma":  # Such as nu = 0 under a log link.
                eta = link.apply(0.5)
            theta[design.linear(k).own] = _projection(design, k, np.full(design.rows, eta))
    return theta


def _projection(design: Design, k: int, target: Floats) -> Floats:
    predictor = design.predictors[k]
    return predictor.linear.columns @ (target - predictor.offset) / design.rows


def _least_squares(design: Design, target: Floats, weights: Floats | None) -> Floats:
    if weights is None and len(design.pieces) == 1:
        return _projection(design, 0, target)
    local = RowObjective(design, _Squares(target, 1.0 if weights is None else weights / weights.mean())).expand(
        np.zeros(design.size)
    )
    precision = 1e-10 * design.mass
    for piece in design.pieces:
        if piece.smooth:
            precision[piece.own] = piece.smooth.supple
    factor = local and local.curvature.factorise(precision)
    return factor.solve(local.gradient) if local and factor else np.full(design.size, np.nan)


@dataclass(frozen=True, eq=False)
class _Squares:
    target: Floats
    weights: Floats | float
    mean_weight: float = 1.0

    def values(self, rows: slice, etas: Sequence[Number]) -> Number:
        weights = self.weights[rows] if isinstance(self.weights, np.ndarray) else self.weights
        return (etas[0] - self.target[rows]) ** 2 * (-0.5 * weights)

    def derivatives(self, rows: slice, etas: Sequence[Number]) -> Jet:
        return self.values(rows, [Jet.variable(etas[0], 0)])
