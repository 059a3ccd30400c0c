"""From a design and a likelihood to the maximum, searching again where flexible terms have overfitted."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.design import Design
from lssfit.fitting.leverage import interpolated_rows
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.search import EdgeError, Maximum, Restraint, Search

_MOST_ATTEMPTS = 4
_STIFFNESSES = (1.0, 30.0, 1e4)


def maximise(design: Design, likelihood: Likelihood, row_number: Callable[[int], int]) -> Maximum:
    """`row_number` gives a row's number in the user's table, for errors."""
    restrainable = any(piece.predictor and piece.smooth and piece.smooth.df is None for piece in design.pieces)
    # A scale or shape that starts to collapse loosens its own smoothing, which lets it collapse further.
    stiffer, restraint = iter(_STIFFNESSES if restrainable else ()), Restraint()
    flexible = any(piece.smooth for piece in design.pieces)
    shapes = [name for name in likelihood.free if name != "sigma" and likelihood.family.parameters[name].limit]
    failures: list[FitError] = []
    while True:
        try:
            return _sparing_interpolated_rows(design, likelihood, row_number, restraint)
        except FitError as failure:
            failures.append(failure)
            suspects = shapes if flexible and failure.code == "unbounded_likelihood" else []
        except EdgeError as edge:
            failures.append(_at_edge(edge.names[0], likelihood))
            suspects = edge.names
        if loose := [name for name in suspects if name not in restraint.held]:
            restraint = replace(restraint, held=(*restraint.held, *loose))
        elif smoothing := next(stiffer, 0):
            restraint = replace(restraint, smoothing=smoothing)
        else:
            raise failures[0]


def _at_edge(name: str, likelihood: Likelihood) -> FitError:
    limit = likelihood.family.parameters[name].limit
    assert limit
    return FitError(
        "not_converged",
        f"The fit did not converge: {name} runs to a limit at which smooth and random terms cannot be estimated."
        f" In that limit {likelihood.family.name} is {limit.meaning}.",
    )


def _sparing_interpolated_rows(
    design: Design, likelihood: Likelihood, row_number: Callable[[int], int], restraint: Restraint
) -> Maximum:
    interpolated = np.zeros(design.rows)
    for _ in range(_MOST_ATTEMPTS):
        search = Search(design, likelihood, row_number, restraint)
        result: Maximum | FitError | EdgeError
        try:
            result = search.finish()
        except (FitError, EdgeError) as failure:
            result = failure
        rows = interpolated_rows(design, likelihood, search.climb.theta, search.own_factor)
        if interpolated[rows].all():
            break
        interpolated[rows] = 1
        likelihood = replace(likelihood, interpolated=interpolated)
    if isinstance(result, Exception):
        raise result
    return result
