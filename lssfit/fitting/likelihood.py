"""The rows' log-likelihood as a function of the linear predictors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lssfit.families.base import Family
from lssfit.numerics.arrays import Floats, Indices, Number
from lssfit.numerics.jets import Jet, value_of


@dataclass(frozen=True, eq=False)
class Likelihood:
    family: Family  # with the links in use
    y: Floats
    weights: Floats | None
    fixed: Mapping[str, float]
    origin: float = 0.0  # What was subtracted from the response, and so from mu.
    expected_at_cusps: bool = True
    interpolated: Floats | None = None  # 1 for the rows of `leverage.interpolated_rows`, and 0 for the others

    @cached_property
    def free(self) -> list[str]:
        """The parameters that have a predictor, in the predictors' order."""
        return [name for name in self.family.parameters if name not in self.fixed]

    @cached_property
    def mean_weight(self) -> float:
        """The unit in which changes of log-likelihood are judged."""
        return 1.0 if self.weights is None else float(self.weights.mean())

    def average(self, values: Floats) -> float:
        return float(values.mean() if self.weights is None else values @ self.weights / self.weights.sum())

    def rounded(self, width: float, *, expected: bool) -> Likelihood:
        family = self.family.rounded(width)
        return self if family is self.family else replace(self, family=family, expected_at_cusps=expected)

    def parameters(self, etas: Sequence[Number]) -> list[Number]:
        free = dict(zip(self.free, etas, strict=True))
        return [
            parameter.at(free[name]) if name in free else np.float64(self.fixed[name])
            for name, parameter in self.family.parameters.items()
        ]

    def values(self, rows: slice, etas: Sequence[Number]) -> Floats:
        return self._terms(rows, self.parameters(etas))

    def derivatives(self, rows: slice | Indices, etas: Sequence[Number]) -> Jet:
        theta = self.parameters([Jet.variable(eta, k) for k, eta in enumerate(etas)])
        jet = self._terms(rows, theta)
        if self.expected_at_cusps and isinstance(theta[0], Jet) and (cusp := self.family.cusp(*map(value_of, theta))):
            share, information = cusp
            information = information * theta[0].first[0] ** 2 * (1 if self.weights is None else self.weights[rows])
            jet.second[0, 0] = (1 - share) * jet.second[0, 0] - share * information
        return jet

    def _terms(self, rows: slice | Indices, theta: Sequence[Number]) -> Number:
        terms = self.family.log_density(self.y[rows], *theta)
        if self.interpolated is not None:
            terms = terms + self.interpolated[rows] * np.log(theta[1])
        return terms if self.weights is None else terms * self.weights[rows]
