"""From a design and a likelihood to the maximum, searching again where flexible terms have overfitted."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.design import Design
from lssfit.fitting.failures import EdgeError
from lssfit.fitting.leverage import interpolated_rows
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximum import Maximum, Restraint
from lssfit.fitting.search import Search
from lssfit.progress import Report

_MOST_ATTEMPTS = 4
_STIFFNESSES = (1.0, 30.0, 1e4)


def maximise(design: Design, likelihood: Likelihood, row_number: Callable[[int], int], report: Report) -> Maximum:
    """`row_number` gives a row's number in the user's table, for errors."""
    restrainable = any(piece.predictor and piece.smooth and piece.smooth.df is None for piece in design.pieces)
    # A scale or shape that starts to collapse loosens its own smoothing, which lets it collapse further.
    stiffer, restraint = iter(_STIFFNESSES if restrainable else ()), Restraint()
    flexible = any(piece.smooth for piece in design.pieces)
    shapes = [name for name in likelihood.free if name != "sigma" and likelihood.family.parameters[name].limit]
    failures: list[FitError] = []
    while True:
        try:
            return _sparing_interpolated_rows(design, likelihood, row_number, restraint, report)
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
    design: Design, likelihood: Likelihood, row_number: Callable[[int], int], restraint: Restraint, report: Report
) -> Maximum:
    interpolated = np.zeros(design.rows)
    for _ in range(_MOST_ATTEMPTS):
        search = Search(design, likelihood, row_number, restraint, report)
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
