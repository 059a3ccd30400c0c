"""A large fit starts from the maximum on an eighth of its rows, and so needs only a few passes over them all."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.design import Design
from lssfit.fitting.maximum import Maximum
from lssfit.fitting.problem import OneFamily
from lssfit.numerics.arrays import Floats
from lssfit.progress import unreported

_LEAST_ROWS, _ONE_IN = 24_000, 8
_LARGEST_ERROR = 1.0  # of any row's predictor, in its units


def rehearsed(problem: OneFamily, maximise: Callable[[OneFamily], Maximum]) -> tuple[OneFamily, Floats] | None:
    """The problem with the smoothing to start from, and the coefficients. None if the few rows are no guide."""
    design = problem.design
    # A random effect's level has few rows, however many there are in all.
    if design.rows < _LEAST_ROWS or design.effects:
        return None
    count = design.rows // _ONE_IN
    rows = _ONE_IN * np.arange(count) + np.random.default_rng(0).integers(_ONE_IN, size=count)
    taken = {own: own.take(rows) for own in set(design.predictors)}
    small = Design([taken[own] for own in design.predictors], count)
    try:
        found = maximise(replace(problem, design=small, likelihood=problem.likelihood.take(rows), report=unreported))
    except FitError:
        return None
    if found.is_stuck or not _is_determined(design, found):
        return None
    return replace(problem, smoothing=found.log_penalties), found.theta


def _is_determined(design: Design, found: Maximum) -> bool:
    """A rare level may have run off to a plateau, from which there is no slope back."""
    errors = np.sqrt(found.factor.inverse_diagonal)
    for k, (predictor, unit) in enumerate(zip(design.predictors, found.units, strict=True)):
        columns, own = predictor.linear.columns, errors[design.linear(k).own] / (_LARGEST_ERROR * unit)
        doubtful = np.flatnonzero(own * design.rows**0.5 > 1)  # No value in a column is above the root of the rows.
        if any(own[j] * max(columns[j].max(), -columns[j].min()) > 1 for j in doubtful):
            return False
    return True
