"""Damped Newton iteration on all coefficients of all parameters at once."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from lssfit.fitting.objective import Local, Objective
from lssfit.fitting.penalty import Penalty
from lssfit.numerics.arrays import Floats
from lssfit.numerics.curvature import Factor

# Decrements are in units of deviance, and about equal what is left to gain.
_CONVERGED = 1e-5
_NOISE = 1e-3
_NEAR_PER_ROW = 0.05
_LONGEST_STEP = 2.0


class Outcome(Enum):
    CONVERGED = auto()
    STUCK = auto()  # No step improves the likelihood, though it is not level.
    UNFINISHED = auto()


@dataclass
class Climb:
    """The state of a fit. `theta` is a last, small step beyond `local` once it has converged."""

    objective: Objective
    penalty: Penalty
    local: Local
    step_units: Floats  # For each predictor, a moderate change in it.
    iterations: int = 0
    setbacks: int = 0
    decrement: float = np.inf
    last_step: Floats | None = None
    _damping: float = 1e-2

    @property
    def theta(self) -> Floats:
        return self.local.theta if self.last_step is None else self.local.theta + self.last_step

    @property
    def height(self) -> float:
        return self.local.value - self.penalty.value(self.local.theta)

    def run(self, *, tune: bool, go_on: Callable[["Climb"], bool]) -> Outcome:
        self.last_step = None
        while go_on(self):
            self.iterations += 1
            step, exact = self._step(tune)
            if exact and self.decrement < _CONVERGED:
                self.last_step = step
                return Outcome.CONVERGED
            if not self._advance(step):
                return Outcome.CONVERGED if exact and self.decrement < _NOISE else Outcome.STUCK
        return Outcome.UNFINISHED

    def _step(self, tune: bool) -> tuple[Floats, bool]:
        """Also says whether this is a full Newton step, with the smoothing settled."""
        factor = self.local.curvature.factorise(self.penalty.precision)
        if factor is None:
            return self._solve(self.damped()), False
        step = self._solve(factor)
        if not (tune and self.penalty.pieces):
            return step, True
        if self.decrement > max(_NEAR_PER_ROW * self.objective.design.rows, 10):
            return step, False
        factor, settled = self.penalty.tune(self.local, factor)
        return step if settled else self._solve(factor), settled

    def _solve(self, factor: Factor) -> Floats:
        gradient = self.penalty.gradient(self.local)
        step = factor.solve(gradient)
        self.decrement = float(step @ gradient) / self.objective.likelihood.mean_weight
        return step

    def damped(self) -> Factor:
        """Adds about the least multiple of the typical information that makes the system safely positive definite."""
        design = self.objective.design
        metric = design.mass * self.local.row_information[design.owner]
        self._damping = max(self._damping / 16, 1e-12)
        while not self.local.curvature.factorise(self.penalty.precision + self._damping * metric):
            self._damping *= 4
            metric = np.maximum(metric, self.penalty.precision)
        factor = self.local.curvature.factorise(self.penalty.precision + 2 * self._damping * metric)
        assert factor is not None
        return factor

    def _advance(self, step: Floats) -> bool:
        """Takes as much of the step as improves the fit and keeps every parameter in range."""
        unit = self.objective.likelihood.mean_weight
        length, height = self._allowed_length(step), self.height
        for attempt in range(40):
            theta = self.local.theta + length * step
            gain = 1e-3 * length * self.decrement * unit
            floor = height + self.penalty.value(theta) + gain - 4e-16 * abs(height)
            # The first try nearly always succeeds. After that, derivatives are not worth having until one does.
            if (attempt == 0 or self.objective.value(theta) >= floor) and (
                local := self.objective.expand(theta, floor)
            ):
                self.local = local
                self.setbacks += attempt > 0
                return True
            length /= 2 if attempt < 4 else 4
        return False

    def _allowed_length(self, step: Floats) -> float:
        """A long step could land on a plateau, such as an infinite tau, from which there is no slope back."""
        size, travelled = self._root_mean_squares(step), self._root_mean_squares(self.local.theta - self.penalty.centre)
        return float(min(1, np.min(np.maximum(_LONGEST_STEP * self.step_units, travelled / 2) / size)))

    def _root_mean_squares(self, change: Floats) -> Floats:
        design = self.objective.design
        return np.sqrt(np.bincount(design.owner, design.mass * change**2, len(design.predictors)) / design.rows)
