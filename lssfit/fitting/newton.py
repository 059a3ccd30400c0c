"""Damped Newton iteration on all coefficients of all parameters at once."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.objective import Local, Objective
from lssfit.fitting.penalty import Penalty
from lssfit.numerics.arrays import Floats
from lssfit.numerics.curvature import Curvature, Factor

# Decrements are in units of deviance, and about equal what is left to gain.
_CONVERGED = 1e-5
_NOISE = 1e-3
_SURE_PER_ROW = 1e-7
_NEAR_PER_ROW = 0.2  # Further from the maximum, the quadratic is no guide to the smoothing.
_LONGEST_STEP = 2.0
_LONGEST_LAST_STEP = 0.05
_LONG_CLIMB = 30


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
    drift: dict[str, bool] = field(default_factory=dict)  # as in `Maximum`
    _damping: float = 1e-2

    @property
    def theta(self) -> Floats:
        return self.local.theta if self.last_step is None else self.local.theta + self.last_step

    @property
    def height(self) -> float:
        return self.local.value - self.penalty.value(self.local.theta)

    @property
    def progress(self) -> float:
        """The share of the decrement's digits that are gone, of those between 1 for each row and convergence."""
        most = max(self.objective.design.rows, 1)
        left = min(self.decrement, most) if self.decrement > _CONVERGED else _CONVERGED
        return math.log(most / left) / math.log(most / _CONVERGED)

    def iterate(self, *, tune: bool) -> Outcome:
        self.iterations += 1
        self.last_step = None
        settled, arrived = not (tune and self.penalty.pieces), False
        if not settled and self.decrement < max(_NEAR_PER_ROW * self.objective.design.rows, 10):
            settled, arrived = self.penalty.tune(self.local), self.penalty.has_arrived
        before, (step, undamped) = self.decrement, self._step()
        # Where the decrement falls this fast, the last step needs no check, and hardly changes the curvature.
        sure = self.decrement < _SURE_PER_ROW * self.objective.design.rows and before < np.inf
        if (
            (settled or (arrived and sure))
            and undamped
            and (self.decrement < _CONVERGED or (sure and self.decrement**2 < _CONVERGED * before))
        ):
            # On a plateau, a step that promises next to nothing can be very long, and lead off it.
            self.last_step = step if (self.sizes(step) < _LONGEST_LAST_STEP * self.step_units).all() else None
            if self.last_step is not None or self.decrement < _CONVERGED:
                return Outcome.CONVERGED
        if self._advance(step):
            return Outcome.UNFINISHED
        level = self.decrement < _NOISE
        if level and not settled:  # It is level only for the present smoothing, which has still to move.
            return Outcome.UNFINISHED
        return Outcome.CONVERGED if level and undamped else Outcome.STUCK

    def switch_to(self, objective: Objective) -> None:
        """Carries on from here with another objective, if that is finite here."""
        if local := objective.expand(self.theta):
            self.objective, self.local, self.last_step = objective, local, None

    def _step(self) -> tuple[Floats, bool]:
        """Also says whether this is the undamped Newton step."""
        factor = self.local.curvature.factorise(self.penalty.precision)
        gradient = self.penalty.gradient(self.local)
        step = (factor or self.damped(self.local.curvature)).solve(gradient)
        self.decrement = float(step @ gradient) / self.objective.mean_weight
        return step, factor is not None

    def damped(self, curvature: Curvature) -> Factor:
        """A positive definite stand-in for an indefinite matrix."""
        design, precision = self.objective.design, self.penalty.precision
        # Most often the blocks between parameters are to blame. A matrix that is only just definite gives wild steps.
        # A long climb, though, is on a ridge that those very blocks describe.
        for coupling in (0.9, 0.6, 0.3) if self.iterations < _LONG_CLIMB else ():
            if curvature.loosened(design.kin, coupling).factorise(precision) and (
                factor := curvature.loosened(design.kin, 0.85 * coupling).factorise(precision)
            ):
                return factor
        metric = design.mass * self.local.row_information[design.owner] + precision
        self._damping = max(self._damping / 16, 1e-12)
        while self._damping < 1e100:
            if curvature.factorise(precision + self._damping * metric) and (
                factor := curvature.factorise(precision + 2 * self._damping * metric)
            ):
                return factor
            self._damping *= 4
        raise FitError("not_converged", "The fit did not converge: its curvature overflowed. Choose a simpler model.")

    def _advance(self, step: Floats) -> bool:
        """Takes as much of the step as improves the fit and keeps every parameter in range."""
        unit = self.objective.mean_weight
        length, height = self.allowed_share(step), self.height
        for attempt in range(40):
            theta = self.local.theta + length * step
            gain = 1e-3 * length * self.decrement * unit
            floor = height + self.penalty.value(theta) + gain - 4e-16 * abs(height)
            # One of the first two tries nearly always succeeds. After that, only values are worth having.
            if (attempt < 2 or self.objective.value(theta) >= floor) and (local := self.objective.expand(theta, floor)):
                self.local = local
                self.setbacks += attempt > 0
                return True
            length /= 2 if attempt < 4 else 4
            if length * self.decrement * unit < 1e-14 * abs(height):  # Any shorter, and rounding would pass for a gain.
                break
        return False

    def allowed_share(self, step: Floats) -> float:
        """A long step could land on a plateau, such as an infinite tau, from which there is no slope back."""
        size, travelled = self.sizes(step), self.sizes(self.local.theta - self.penalty.centre)
        return float(min(1, np.min(np.maximum(_LONGEST_STEP * self.step_units, travelled / 2) / size)))

    def sizes(self, change: Floats) -> Floats:
        """For each predictor, the root mean square of what a change of the coefficients does to it."""
        design = self.objective.design
        return np.sqrt(np.bincount(design.owner, design.mass * change**2, len(design.predictors)) / design.rows)
