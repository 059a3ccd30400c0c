"""The log-likelihood as a function of all coefficients: one pass over the rows for each evaluation."""

import math
from dataclasses import dataclass
from typing import Protocol

from lssfit.fitting.design import Design
from lssfit.fitting.sums import Sums
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.curvature import Curvature
from lssfit.numerics.jets import Jet
from lssfit.numerics.threads import by_shares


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
    row_information: Floats  # as in `Sums`


class Objective(Protocol):
    @property
    def design(self) -> Design: ...

    @property
    def mean_weight(self) -> float: ...

    def value(self, theta: Floats) -> float: ...

    def expand(self, theta: Floats, floor: float = -math.inf) -> Local | None:
        """None where something is not finite, or the log-likelihood is below `floor`."""


@dataclass(frozen=True)
class RowObjective:
    """Of independent rows."""

    design: Design
    likelihood: RowLikelihood

    @property
    def mean_weight(self) -> float:
        return self.likelihood.mean_weight

    def value(self, theta: Floats) -> float:
        def of(share: slice) -> float:
            return sum(float(self.likelihood.values(*run).sum()) for run in self.design.predictions(theta, share))

        total = sum(by_shares(of, self.design.rows))
        return total if math.isfinite(total) else -math.inf

    def expand(self, theta: Floats, floor: float = -math.inf) -> Local | None:
        def of(share: slice) -> tuple[float, Sums]:
            sums, value = Sums(self.design), 0.0
            for rows, etas in self.design.predictions(theta, share):
                jet = self.likelihood.derivatives(rows, etas)
                value += float(jet.value.sum())
                if not math.isfinite(value) or (rows.stop - share.start == self.design.rows and value < floor):
                    break
                sums.add(rows, jet)
            return value, sums

        (value, sums), *others = by_shares(of, self.design.rows)
        for more, own in others:
            value += more
            sums += own
        return expansion(theta, value, sums) if math.isfinite(value) and value >= floor else None


def expansion(theta: Floats, value: float, sums: Sums) -> Local | None:
    gradient, curvature = sums.gradient(), sums.curvature()
    if not math.isfinite(gradient.sum() + curvature.core.sum() + sums.row_information.sum()):
        return None
    return Local(theta, value, gradient, curvature, sums.row_information)
