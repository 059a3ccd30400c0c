"""The log-likelihood as a function of all coefficients: one pass over the rows for each evaluation."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lssfit.fitting.design import Design, Sums
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.curvature import Curvature
from lssfit.numerics.jets import Jet


class RowLikelihood(Protocol):
    @property
    def mean_weight(self) -> float: ...

    def values(self, rows: slice, etas: list[Number]) -> Floats: ...

    def derivatives(self, rows: slice, etas: list[Number]) -> Jet: ...


@dataclass(frozen=True)
class Local:
    """The quadratic that matches the log-likelihood at `theta`."""

    theta: Floats
    value: float
    gradient: Floats
    curvature: Curvature
    row_information: Floats  # For each predictor, the mean size of a row's curvature. It carries the units.


@dataclass(frozen=True)
class Objective:
    design: Design
    likelihood: RowLikelihood

    def value(self, theta: Floats) -> float:
        total = sum(float(self.likelihood.values(rows, etas).sum()) for rows, etas in self.design.predictions(theta))
        return total if math.isfinite(total) else -math.inf

    def expand(self, theta: Floats, floor: float = -math.inf) -> Local | None:
        """None where something is not finite, or the log-likelihood is below `floor`."""
        sums, value, information = Sums(self.design), 0.0, np.zeros(len(self.design.predictors))
        for rows, etas in self.design.predictions(theta):
            jet = self.likelihood.derivatives(rows, etas)
            value += float(jet.value.sum())
            if not math.isfinite(value) or (rows.stop == self.design.rows and value < floor):
                return None
            sums.add(rows, jet)
            for k in range(information.size):
                bends = np.abs(jet.second.get((k, k), 0.0))
                information[k] += bends.sum() * (rows.stop - rows.start) / bends.size
        gradient, curvature = sums.gradient(), sums.curvature()
        if not math.isfinite(gradient.sum() + curvature.core.sum() + information.sum()):
            return None
        return Local(theta, value, gradient, curvature, information / self.design.rows)
