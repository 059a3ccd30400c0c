"""From a design and a likelihood to the maximum, searching again where flexible terms have overfitted."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.design import Design
from lssfit.fitting.leverage import interpolated_rows
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.search import Maximum, Search

_MOST_ATTEMPTS = 4
_RESTRAINTS = (1.0, 30.0, 1e4)


def maximise(design: Design, likelihood: Likelihood, row_number: Callable[[int], int]) -> Maximum:
    """`row_number` gives a row's number in the user's table, for errors."""
    restrainable = any(piece.predictor and piece.smooth and piece.smooth.df is None for piece in design.pieces)
    failures, overfitted = [], []
    # A scale or shape that starts to collapse loosens its own smoothing, which lets it collapse further.
    for restraint in (0, *_RESTRAINTS) if restrainable else (0,):
        try:
            maximum = _sparing_interpolated_rows(design, likelihood, row_number, restraint)
        except FitError as failure:
            failures.append(failure)
            continue
        if not maximum.survey.at_edge:
            return maximum
        overfitted.append(maximum)
    if overfitted:
        return overfitted[0]
    raise failures[0]


def _sparing_interpolated_rows(
    design: Design, likelihood: Likelihood, row_number: Callable[[int], int], restraint: float
) -> Maximum:
    interpolated = np.zeros(design.rows)
    for _ in range(_MOST_ATTEMPTS):
        search = Search(design, likelihood, row_number, restraint)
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
