"""Fits in rounds where terms take their form from the response: each round's fit chooses the forms for the next."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from lssfit.errors import DataError, FitError
from lssfit.fitting.information import newton_steps
from lssfit.fitting.maximise import maximise
from lssfit.formula.layout import Forms
from lssfit.formula.rows import Rows
from lssfit.formula.shapes import Shape
from lssfit.formula.smooths import RandomEffect
from lssfit.formula.splines import PSpline
from lssfit.formula.variables import SHAPED_BY_RESPONSE, Formula, Variable
from lssfit.model.columns import Columns, build_columns
from lssfit.model.estimates import Estimates
from lssfit.model.plan import Plan
from lssfit.model.posing import estimates_at, pose
from lssfit.model.sample import Sample
from lssfit.numerics.arrays import Floats
from lssfit.progress import Report, part_of
from lssfit.shaping import learn_shape
from lssfit.shaping.working import Working

_MOST_ROUNDS = 8
_WORTH_A_ROUND = 0.2  # of deviance
_SETTLED_PIVOT = 0.01  # in standard deviations of the slope's variable

AllForms = Mapping[str, Forms]  # by parameter


@dataclass(frozen=True)
class _Round:
    forms: AllForms
    estimates: Estimates

    @property
    def aic(self) -> float:
        return 2 * (self.estimates.df - self.estimates.maximum.survey.log_likelihood)


def fit_adaptively(plan: Plan, sample: Sample, plain: dict[str, Columns], report: Report) -> Estimates:
    """`plain` are the columns before any term has a form."""
    done = 0

    def fit(forms: AllForms, before: _Round | None = None) -> _Round:
        nonlocal done
        most = plan.limits.max_formula_columns
        columns = build_columns(plan.formulas, sample.rows, most, {}, forms) if before else plain
        problem, done = pose(plan, sample, columns, part_of(report, 1 - 0.7**done, 1 - 0.7 ** (done + 1))), done + 1
        near = (
            problem.likelihood.by_name(before.estimates.etas)
            if before and not before.estimates.maximum.is_stuck
            else None
        )
        return _Round(forms, estimates_at(maximise(problem, near), problem, columns, sample))

    reached = fit({name: {} for name in plan.formulas})
    if any(own.kind in SHAPED_BY_RESPONSE for formula in plan.formulas.values() for own in formula.variables):
        reached = _with_shapes(plan, sample, reached, fit)
    for _ in range(_MOST_ROUNDS):
        if (forms := _changed(plan, reached, sample.rows, _pivots)) == reached.forms:
            break
        reached = fit(forms, reached)
    # Ties are only ever added, so this ends.
    while (forms := _changed(plan, reached, sample.rows, _ties)) != reached.forms:
        reached = fit(forms, reached)
    return reached.estimates


def _with_shapes(plan: Plan, sample: Sample, reached: _Round, fit: Callable[[AllForms, _Round], _Round]) -> _Round:
    """One parameter at a time, since sigma's working response is of no use until mu has its shape."""
    for number in range(_MOST_ROUNDS):
        start = reached
        for name, formula in plan.formulas.items():
            forms = {**reached.forms, name: _shapes(formula, name, reached, sample, plan.spec.seed)}
            if forms == reached.forms:
                continue
            try:
                rival = fit(forms, reached)
            except DataError, FitError:
                if not number:
                    raise
                continue
            # Once mu has a shape, noise seems smaller, so the second round may rightly choose more freely.
            reached = rival if number < 2 or rival.aic < reached.aic else reached
        if reached is start or (number and abs(start.aic - reached.aic) < _WORTH_A_ROUND):
            break
    return reached


def _shapes(formula: Formula, name: str, reached: _Round, sample: Sample, seed: int) -> Forms:
    estimates, rows, forms = reached.estimates, sample.rows, dict(reached.forms[name])
    if not (variables := [own for own in formula.variables if own.kind in SHAPED_BY_RESPONSE]):
        return forms
    (k,), layout = estimates.assemblies[name].predictors, estimates.assemblies[name].columns.layout
    left, weights = newton_steps(estimates.problem.likelihoods[0], estimates.etas, k)
    matrix = layout.matrix(rows) - estimates.assemblies[name].columns.whitened.centres[:, None]
    coefficients = estimates.centred_coefficients(name)
    for variable in variables:
        own = np.array([term == variable.label for term, _ in layout.columns], dtype=bool)
        others = matrix[~own] / np.sqrt((matrix[~own] ** 2).mean(axis=1, keepdims=True))
        target = left + coefficients[own] @ matrix[own]
        working, left = Working(target, weights, others, sample.size, seed), target
        forms.pop(variable.label, None)
        if shape := learn_shape(variable, rows, working):
            forms[variable.label] = shape
            left = left if variable is variables[-1] else _left_by(shape, rows, working)
    return forms


def _left_by(shape: Shape, rows: Rows, working: Working) -> Floats:
    columns, target = working.unexplained(shape.columns(rows, False)), working.unexplained(working.target)
    columns /= np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-300)
    return (target - np.linalg.lstsq(columns.T, target)[0] @ columns) / np.sqrt(working.weights)


Change = Callable[[Variable, str, Estimates, Rows], Iterator[PSpline | RandomEffect]]


def _changed(plan: Plan, reached: _Round, rows: Rows, change: Change) -> AllForms:
    return {
        name: {
            **reached.forms[name],
            **{own.label: form for own in formula.variables for form in change(own, name, reached.estimates, rows)},
        }
        for name, formula in plan.formulas.items()
    }


def _ties(variable: Variable, name: str, estimates: Estimates, rows: Rows) -> Iterator[PSpline]:
    """A spline is monotone if its coefficients are. In each run that goes the wrong way, the worst step is tied."""
    if variable.kind != "pbm":
        return
    spline, piece = next(own for own in estimates.smooth_pieces(name) if own[0].label == variable.label)
    assert isinstance(spline, PSpline)
    terms = [term for term, _ in estimates.assemblies[name].columns.layout.columns]
    slope = estimates.centred_coefficients(name)[terms.index(spline.label)] if spline.label in terms else 0
    steps = np.diff(piece.raw_coefficients(estimates.maximum.theta)) + slope * spline.interval_width
    # The rows decide the direction, which the ties then keep.
    direction = variable.option("mono") or np.sign(steps.sum() if spline.ties else slope) or 1
    steps = np.where(np.isin(np.arange(steps.size), spline.ties), 0, direction * steps)
    wrong = np.flatnonzero(steps < 0)
    if wrong.size:
        worst = [int(run[steps[run].argmin()]) for run in np.split(wrong, np.flatnonzero(np.diff(wrong) > 1) + 1)]
        yield spline.model_copy(update={"ties": tuple(sorted({*spline.ties, *worst}))})


def _pivots(variable: Variable, name: str, estimates: Estimates, rows: Rows) -> Iterator[RandomEffect]:
    """Intercepts and slopes that are correlated are independent at some origin of the slope's variable."""
    if variable.kind != "random" or not variable.inputs:
        return
    effects = [(own, piece) for own, piece in estimates.smooth_pieces(name) if isinstance(own, RandomEffect)]
    slope, slopes = next(own for own in effects if own[0].label == variable.label)
    intercepts = next((piece for own, piece in effects if own.expression == slope.expression and not own.by), None)
    if not (intercepts and slope.by):
        return
    theta, factor, x = estimates.maximum.theta, estimates.maximum.factor, rows.numbers(slope.by.expression)
    if estimates.maximum.smooths[slopes][0] < 1:
        return
    if slopes.effect is None or intercepts.effect is None:
        doubt = np.trace(estimates.inverse[intercepts.own, slopes.own])
    else:
        doubt = factor.group_inverse[intercepts.effect, slopes.effect].sum()
    # The EM update, lengthened by the share of the slopes that the rows do not show.
    move = -(theta[intercepts.own] @ theta[slopes.own] + doubt) / (theta[slopes.own] @ theta[slopes.own])
    origin = float(np.clip(slope.by_origin + move, x.min() - np.ptp(x), x.max() + np.ptp(x)))
    if abs(origin - slope.by_origin) > _SETTLED_PIVOT * x.std():
        yield slope.model_copy(update={"by_origin": origin})
