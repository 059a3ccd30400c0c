"""From a design and a likelihood to the maximum, searching again where flexible terms have overfitted."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.design import Design
from lssfit.fitting.failures import EdgeError, no_start
from lssfit.fitting.leverage import interpolated_rows
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximum import Maximum, Restraint
from lssfit.fitting.newton import Outcome
from lssfit.fitting.search import Search
from lssfit.fitting.start import beyond_the_limits, starts
from lssfit.numerics.arrays import Floats
from lssfit.progress import Report, unreported

_QUICK_ITERATIONS = 25
_MOST_ATTEMPTS = 4
_TRUNCATED_SEARCHES = 3
_SAME_HEIGHT = 1e-4
_STIFFNESSES = (1.0, 30.0, 1e4)


def maximise(design: Design, likelihood: Likelihood, row_number: Callable[[int], int], report: Report) -> Maximum:
    """`row_number` gives a row's number in the user's table, for errors."""
    maxima: list[Maximum] = []
    failures = []

    def climb_from(chosen: list[Floats]) -> None:
        for start in chosen:
            try:
                maxima.append(_restrained_as_needed(design, likelihood, row_number, report, start))
            except FitError as failure:
                failures.append(failure)

    # Truncated rows say little about where the parent lies, so the likeliest start is a poor guide.
    searches = max(likelihood.family.searches, _TRUNCATED_SEARCHES if likelihood.truncation else 1)
    climb_from(starts(design, likelihood)[:searches])
    if not maxima:
        raise failures[0] if failures else no_start()
    climb_from(beyond_the_limits(design, likelihood, highest(maxima, likelihood.mean_weight)))
    return highest(maxima, likelihood.mean_weight)


def nearly_maximise(design: Design, likelihood: Likelihood, tolerance: float) -> Floats:
    """Coefficients whose deviance is within about `tolerance` of the least. It spares the way to a limit."""
    reached = []
    for start in [] if likelihood.truncation else starts(design, likelihood)[: likelihood.family.searches]:
        climb = Search(design, likelihood, int, Restraint(), unreported, start).climb
        while climb.iterations < _QUICK_ITERATIONS and climb.iterate(tune=True) is not Outcome.STUCK:
            if climb.decrement * likelihood.mean_weight < tolerance:
                reached.append(climb.local)
                break
    if reached:
        return max(reached, key=lambda local: local.value).theta
    return maximise(design, likelihood, int, unreported).theta


def highest(maxima: list[Maximum], mean_weight: float) -> Maximum:
    merits = [own.survey.log_likelihood - sum(df for df, _ in own.smooths.values()) for own in maxima]
    enough = max(merits) - _SAME_HEIGHT * mean_weight  # Rounding must not choose between twin maxima.
    return next(own for own, merit in zip(maxima, merits, strict=True) if merit >= enough)


def _restrained_as_needed(
    design: Design, likelihood: Likelihood, row_number: Callable[[int], int], report: Report, start: Floats
) -> Maximum:
    restrainable = any(piece.predictor and piece.smooth and piece.smooth.df is None for piece in design.pieces)
    # A scale or shape that starts to collapse loosens its own smoothing, which lets it collapse further.
    stiffer, restraint = iter(_STIFFNESSES if restrainable else ()), Restraint()
    flexible = any(piece.smooth for piece in design.pieces)
    shapes = [name for name in likelihood.free if name != "sigma" and likelihood.family.parameters[name].limits]
    failures: list[FitError] = []
    while True:
        try:
            return _sparing_interpolated_rows(design, likelihood, row_number, restraint, report, start)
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


def _sparing_interpolated_rows(
    design: Design,
    likelihood: Likelihood,
    row_number: Callable[[int], int],
    restraint: Restraint,
    report: Report,
    start: Floats,
) -> Maximum:
    interpolated = np.zeros(design.rows)
    for _ in range(_MOST_ATTEMPTS):
        search = Search(design, likelihood, row_number, restraint, report, start)
        result: Maximum | FitError
        try:
            result = search.finish()
        except FitError as failure:
            result = failure
        rows = interpolated_rows(design, likelihood, search.climb.theta, search.own_factor)
        if interpolated[rows].all():
            break
        interpolated[rows] = 1
        likelihood = replace(likelihood, interpolated=interpolated)
    if isinstance(result, FitError):
        raise result
    return result
