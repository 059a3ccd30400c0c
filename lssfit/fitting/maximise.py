"""From a problem to its maximum: several starts, and searching again where flexible terms have overfitted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.failures import EdgeError, no_start
from lssfit.fitting.leverage import interpolated_rows
from lssfit.fitting.maximum import Maximum, Restraint
from lssfit.fitting.newton import Outcome
from lssfit.fitting.problem import OneFamily, Problem
from lssfit.fitting.rehearsal import rehearsed
from lssfit.fitting.search import Search
from lssfit.fitting.start import beyond_the_limits, start_near, starts
from lssfit.numerics.arrays import Floats

_QUICK_ITERATIONS = 25
_MOST_ATTEMPTS = 4
_TRUNCATED_SEARCHES = 3
_SAME_HEIGHT = 1e-4
_STIFFNESSES = (1.0, 30.0, 1e4)


def maximise(problem: OneFamily, near: Mapping[str, Floats] | None = None) -> Maximum:
    """With `near`, the linear predictors of a similar fit, the usual starts are tried only if that one fails."""
    design, likelihood = problem.design, problem.likelihood
    maxima: list[Maximum] = []
    failures: list[FitError] = []

    def climb_from(chosen: list[Floats], posed: OneFamily = problem) -> None:
        for start in chosen:
            try:
                maxima.append(maximise_from(posed, start))
            except FitError as failure:
                failures.append(failure)

    # Truncated rows say little about where the parent lies, so the likeliest start is a poor guide.
    searches = max(likelihood.family.searches, _TRUNCATED_SEARCHES if likelihood.truncation else 1)
    if searches == 1:  # Among several maxima, a near start would choose one.
        if near:
            climb_from([start_near(design, likelihood, near)])
        elif rehearsal := rehearsed(problem, maximise):
            climb_from([rehearsal[1]], rehearsal[0])
        if maxima:
            return maxima[0]
        failures.clear()
    climb_from(starts(design, likelihood)[:searches])
    if not maxima:
        raise failures[0] if failures else no_start()
    climb_from(beyond_the_limits(design, likelihood, maxima[highest(maxima, problem.mean_weight)]))
    return maxima[highest(maxima, problem.mean_weight)]


def maximise_from(problem: OneFamily, start: Floats) -> Maximum:
    return restrained_as_needed(problem, partial(_sparing_interpolated_rows, problem, start))


def nearly_maximise(problem: OneFamily, tolerance: float) -> Floats:
    """Coefficients whose deviance is within about `tolerance` of the least. It spares the way to a limit."""
    likelihood, reached = problem.likelihood, []
    for start in [] if likelihood.truncation else starts(problem.design, likelihood)[: likelihood.family.searches]:
        climb = Search(problem, start).climb
        while climb.iterations < _QUICK_ITERATIONS and climb.iterate(tune=True) is not Outcome.STUCK:
            if climb.decrement * problem.mean_weight < tolerance:
                reached.append(climb.local)
                break
    return max(reached, key=lambda local: local.value).theta if reached else maximise(problem).theta


def highest(maxima: list[Maximum], mean_weight: float, handicaps: Sequence[float] = (0,)) -> int:
    merits = np.subtract(
        [own.survey.log_likelihood - sum(df for df, _ in own.smooths.values()) for own in maxima], handicaps
    )
    enough = max(merits) - _SAME_HEIGHT * mean_weight  # Rounding must not choose between twin maxima.
    return next(position for position, merit in enumerate(merits) if merit >= enough)


def restrained_as_needed(problem: Problem, search: Callable[[Restraint], Maximum]) -> Maximum:
    design = problem.design
    restrainable = any(
        not design.located[own.predictor] and own.smooth and own.smooth.df is None for own in design.pieces
    )
    # A scale or shape that starts to collapse loosens its own smoothing, which lets it collapse further.
    stiffer, restraint = iter(_STIFFNESSES if restrainable else ()), Restraint()
    flexible = any(piece.smooth for piece in design.pieces)
    shapes = [role.name for role in problem.roles if role.is_shape and role.parameter.limits]
    failures: list[FitError] = []
    while True:
        try:
            return search(restraint)
        except EdgeError as edge:
            failures.append(FitError(edge.code, edge.detail))
            suspects = edge.names
        except FitError as failure:
            failures.append(failure)
            suspects = shapes if flexible and failure.code == "unbounded_likelihood" else []
        if loose := [name for name in suspects if name not in restraint.held]:
            restraint = replace(restraint, held=(*restraint.held, *loose))
        elif smoothing := next(stiffer, 0):
            restraint = replace(restraint, smoothing=smoothing)
        else:
            raise failures[0]


def _sparing_interpolated_rows(problem: OneFamily, start: Floats, restraint: Restraint) -> Maximum:
    interpolated = np.full(problem.design.rows, False)
    for _ in range(_MOST_ATTEMPTS):
        search = Search(problem, start, restraint)
        result: Maximum | FitError
        try:
            result = search.finish()
        except FitError as failure:
            result = failure
        rows = interpolated_rows(problem.design, problem.likelihood, search.climb.theta, search.own_factor)
        if interpolated[rows].all():
            break
        interpolated[rows] = True
        problem = replace(problem, likelihood=replace(problem.likelihood, interpolated=interpolated))
    if isinstance(result, FitError):
        raise result
    return result
