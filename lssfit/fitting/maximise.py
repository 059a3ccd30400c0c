"""From a design and a likelihood to the maximum, or to an error that says why there is none."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.design import Design, Piece
from lssfit.fitting.leverage import interpolated_rows
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.newton import Climb, Outcome
from lssfit.fitting.objective import Objective
from lssfit.fitting.penalty import Penalty
from lssfit.fitting.start import starts
from lssfit.fitting.survey import SPIKE, Survey, survey
from lssfit.numerics.arrays import Floats
from lssfit.numerics.curvature import Curvature, Factor

_MOST_ITERATIONS = 400
_MOST_ATTEMPTS = 4
_SURVEY_EVERY = 12
_LEVEL_GAIN = 2e-3
_SUSPECT_SPIKE = 1e5  # Enough to explain a failure, though not to cause one.
_RESTRAINTS = (1.0, 30.0, 1e4)
# Widths to which a cusp is rounded: the first serves mild cusps, and the ladder those on which that stalls.
_HAIRLINE = 1e-5
_LADDER = (0.1, 0.03, 0.01, 2e-3, 3e-4, 3e-5)


@dataclass(frozen=True)
class Maximum:
    theta: Floats
    factor: Factor  # of the penalised information
    survey: Survey
    smooths: dict[Piece, tuple[float, float]]  # effective df and penalty precision
    restrained: bool  # Whether the smoothing had to be held stiffer than the data alone would choose.
    units: Floats  # For each predictor, the change in it that one row could just detect.
    start: Floats
    iterations: int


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
        limits = [likelihood.family.parameters[name].limit for name in maximum.survey.at_limit]
        if not any(limit and limit.sharp for limit in limits):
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
        search = _Search(design, likelihood, row_number, restraint)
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


class _Search:
    def __init__(
        self, design: Design, likelihood: Likelihood, row_number: Callable[[int], int], restraint: float
    ) -> None:
        self._design, self._likelihood, self._row_number = design, likelihood, row_number
        self._restraint = restraint
        first = likelihood.rounded(_HAIRLINE, expected=True)
        self.has_cusp = first is not likelihood
        self.levelled = False
        objective = Objective(design, first)
        local = next(filter(None, map(objective.expand, starts(design, likelihood))), None)
        if local is None:
            raise FitError(
                "no_start",
                "No starting values give a finite likelihood. Either the formula for mu reproduces the response exactly,"
                " so that the likelihood is unbounded, or a link, offset or fixed value puts a parameter out of range.",
            )
        has_units = [likelihood.family.parameters[name].link.has_units for name in likelihood.free]
        self.units = np.where(has_units, (likelihood.mean_weight / local.row_information) ** 0.5, 1)
        penalty = Penalty(design, local, likelihood.mean_weight / self.units**2, restraint)
        self.climb = Climb(objective, penalty, local, np.where(has_units, np.inf, 1))

    def finish(self) -> Maximum:
        climb, penalty = self.climb, self.climb.penalty
        outcome = self.run(tune=True, impatient=self.has_cusp)
        if self.has_cusp and outcome is not Outcome.CONVERGED and not self.levelled:
            outcome = self.descend_ladder()
        if outcome is not Outcome.CONVERGED and not self.levelled:
            raise self.failure(self.look(_SUSPECT_SPIKE))
        factor = self._factor(climb.local.curvature)
        df = penalty.df(self.own_factor) if penalty.pieces else penalty.rho
        smooths = dict(zip(penalty.pieces, zip(df.tolist(), np.exp(penalty.rho).tolist(), strict=True), strict=True))
        restrained = self._restraint > 0
        return Maximum(
            climb.theta, factor, self.look(), smooths, restrained, self.units, penalty.centre, climb.iterations
        )

    @cached_property
    def own_factor(self) -> Factor:
        return self._factor(self.climb.local.curvature.loosened(self._design.owner, 0))

    def _factor(self, curvature: Curvature) -> Factor:
        return curvature.factorise(self.climb.penalty.precision) or self.climb.damped(curvature)

    def run(self, *, tune: bool, impatient: bool = False) -> Outcome:
        start, heights = self.climb.iterations, deque[float](maxlen=_SURVEY_EVERY)
        self.levelled = False

        def go_on(climb: Climb) -> bool:
            done = climb.iterations - start
            heights.append(climb.height)
            if done and done % _SURVEY_EVERY == 0:
                at_limit = self.look().at_limit
                gain = (max(heights) - min(heights)) / self._likelihood.mean_weight
                self.levelled = bool(at_limit) and gain < _LEVEL_GAIN * (1 + done / 50)
            if impatient and (climb.setbacks >= 4 or done >= 30):
                return False
            return done < _MOST_ITERATIONS and not self.levelled

        outcome = self.climb.run(tune=tune, go_on=go_on)
        if outcome is Outcome.STUCK and self.climb.decrement < _LEVEL_GAIN:
            self.levelled = bool(self.look().at_limit)
        return outcome

    def descend_ladder(self) -> Outcome:
        """Chooses the smoothing under a wide rounding of the cusp, then follows the maximum as the rounding narrows."""
        self._switch(_LADDER[0], expected=True)
        self.climb.setbacks = 0
        if self.climb.penalty.pieces:
            self.run(tune=True)
        for width in _LADDER:
            self._switch(width, expected=False)
            outcome = self.run(tune=False)
        self._switch(_LADDER[0] / 10, expected=True)
        return outcome

    def _switch(self, width: float, *, expected: bool) -> None:
        objective = Objective(self._design, self._likelihood.rounded(width, expected=expected))
        if local := objective.expand(self.climb.theta):
            self.climb.objective, self.climb.local, self.climb.last_step = objective, local, None

    def look(self, spike: float = SPIKE) -> Survey:
        found = survey(self._design, self._likelihood, self.climb.theta)
        if found.peak > spike:
            raise FitError(
                "unbounded_likelihood",
                f"The likelihood is unbounded: the distribution collapses on to the response of row"
                f" {self._row_number(found.peak_row)}, as sigma or a shape parameter goes to 0. The model reproduces that row"
                " exactly, as happens with tied responses, or a level with a single row. Use fewer terms, above all in"
                " sigma, merge rare levels, or choose another family.",
            )
        return found

    def failure(self, found: Survey) -> FitError:
        ranges = ", ".join(f"{name} {low:.3g} to {high:.3g}" for name, (low, high) in found.ranges.items())
        parameters = self._likelihood.family.parameters
        loose = [name for name in self._likelihood.free if parameters[name].link is not parameters[name].domain.to_line]
        advice = "Use fewer terms in the scale and shape parameters, fix a shape, or choose a simpler family."
        if loose:
            advice = f"The maximum may lie at the edge of the range of {' or '.join(loose)}, which a log or logit link avoids. {advice}"
        return FitError(
            "not_converged",
            f"The fit did not converge: after {self.climb.iterations} iterations the likelihood was not level"
            f" (Newton decrement {self.climb.decrement:.2g}), with {ranges}. {advice}",
        )
