"""What a search returns."""

from dataclasses import dataclass

import numpy as np

from lssfit.fitting.design import Piece
from lssfit.fitting.survey import Survey
from lssfit.numerics.arrays import Floats
from lssfit.numerics.curvature import Factor


@dataclass(frozen=True)
class Restraint:
    """What keeps flexible terms from overfitting, after a free search has shown that they do."""

    smoothing: float = 0  # The least penalty on automatic smooths outside mu, relative to a stiff one.
    held: tuple[str, ...] = ()  # Parameters that a prior keeps near their start.


@dataclass(frozen=True)
class Maximum:
    theta: Floats
    factor: Factor  # of the penalised information
    survey: Survey
    smooths: dict[Piece, tuple[float, float]]  # effective df and penalty precision
    restraint: Restraint
    units: Floats  # of `predictor_units`
    start: Floats
    iterations: int
    drift: dict[str, bool]  # Parameters that were still moving along a level ridge, and whether upwards.

    @property
    def log_penalties(self) -> Floats:
        return np.log([precision for _, precision in self.smooths.values()])

    @property
    def is_stuck(self) -> bool:
        """Whether a search could not come back from here, as from a shape at its limit."""
        return bool(self.survey.at_limit or self.drift or self.restraint != Restraint())
