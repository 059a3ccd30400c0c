"""The predictive distribution of some rows: a single law, or a mixture of laws.

Arguments and results have a row for each of the rows and a column for each point asked about.
"""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from lssfit.families.inversion import invert
from lssfit.families.law import Law, Moments
from lssfit.numerics.arrays import Floats, Indices, spread
from lssfit.numerics.integrals import log_total
from lssfit.numerics.tails import Tails


class Distribution(Protocol):
    def log_density(self, y: Floats) -> Floats: ...

    def log_tails(self, y: Floats) -> Tails: ...

    def quantile(self, p: Floats) -> Floats: ...

    def moments(self) -> Moments: ...


class RowDistributions(Distribution, Protocol):
    """Of rows with no unknown random effect."""

    @property
    def parameters(self) -> list[Floats]:
        """Each a column, which has one row if it is the same in all. Any trials come last."""

    @property
    def location(self) -> Floats:
        """The column that stands for the fitted value."""

    def take(self, rows: Indices | slice) -> Self: ...

    def normal_score(self, y: Floats) -> Floats: ...


@dataclass(frozen=True)
class Single:
    law: Law
    theta: list[Floats]  # each (rows, 1), or (1, 1)

    @property
    def parameters(self) -> list[Floats]:
        return self.theta

    @property
    def location(self) -> Floats:
        return self.theta[0]

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, theta=[own[rows] if len(own) > 1 else own for own in self.theta])

    def compact(self) -> Self:
        """What is the same in every row is then worked out once."""
        return replace(self, theta=[own[:1] if (own == own[:1]).all() else own for own in self.theta])

    def normal_score(self, y: Floats) -> Floats:
        return self.law.normal_score(y, *self.theta)

    def log_density(self, y: Floats) -> Floats:
        return self.law.log_density(y, *self.theta)

    def log_tails(self, y: Floats) -> Tails:
        return self.law.tails_anywhere(y, *self.theta)

    def quantile(self, p: Floats) -> Floats:
        return self.law.quantile(p, *self.theta)

    def moments(self) -> Moments:
        return self.law.moments(*self.theta)


@dataclass(frozen=True)
class Mixture:
    law: Law
    theta: list[Floats]  # each (rows, 1, components)
    log_weights: Floats  # (rows, 1, components)

    def log_density(self, y: Floats) -> Floats:
        return self._log_average(self.law.log_density(y[..., None], *self.theta))

    def log_tails(self, y: Floats) -> Tails:
        lower, upper = self.law.tails_anywhere(y[..., None], *self.theta)
        return self._log_average(lower), self._log_average(upper)

    def quantile(self, p: Floats) -> Floats:
        heaviest = self.log_weights.argmax(axis=-1, keepdims=True)
        typical = [np.take_along_axis(values, heaviest, axis=-1)[..., 0] for values in self.theta]
        low, middle, high = np.split(self.law.quantile(np.array([[0.16, 0.5, 0.84]]), *typical), 3, axis=1)
        arrays = spread(p, middle, high - low + self.law.support.whole)

        def log_tails(y: Floats, which: Indices) -> Tails:
            rows = which // p.shape[1]
            own = Mixture(self.law, [values[rows] for values in self.theta], self.log_weights[rows])
            lower, upper = own.log_tails(y[:, None])
            return lower[:, 0], upper[:, 0]

        return invert(
            self.law.support, self.law.support.to_line, log_tails, *(values.ravel() for values in arrays)
        ).reshape(arrays[0].shape)

    def moments(self) -> Moments:
        means, variances = self.law.moments(*self.theta)
        mean = self._average(means)
        return mean, self._average(variances + (means - mean[..., None]) ** 2)

    def _average(self, values: Floats) -> Floats:
        return (np.exp(self.log_weights) * values).sum(axis=-1)

    def _log_average(self, logs: Floats) -> Floats:
        return log_total(logs + self.log_weights)
