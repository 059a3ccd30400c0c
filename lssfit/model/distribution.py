"""The predictive distribution of some rows: a single law, or one with random effects integrated out.

Arguments and results have a row for each of the rows and a column for each point asked about. What is the same in all
rows may have just one.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lssfit.families.domains import Domain
from lssfit.families.inversion import invert
from lssfit.families.law import Law, Moments
from lssfit.numerics.arrays import Floats, Indices, spread
from lssfit.numerics.integrals import log_total
from lssfit.numerics.special import normal_score
from lssfit.numerics.tails import Tails

ONE_SD_EACH_WAY = np.array([[0.16, 0.5, 0.84]])


class Distribution(ABC):
    @abstractmethod
    def log_density(self, y: Floats) -> Floats: ...

    @abstractmethod
    def log_tails(self, y: Floats) -> Tails: ...

    @abstractmethod
    def quantile(self, p: Floats) -> Floats: ...

    @abstractmethod
    def moments(self) -> Moments: ...

    @abstractmethod
    def take(self, rows: Indices | slice) -> Self: ...

    @property
    @abstractmethod
    def typical(self) -> Single:
        """With any unknown effects at 0; of a mixture, its first component."""

    def normal_score(self, y: Floats) -> Floats:
        return normal_score(*self.log_tails(y))

    @property
    def parameters(self) -> list[Floats]:
        return self.typical.theta[: -1 if self.typical.law.has_trials else None]

    @property
    def location(self) -> Floats:
        """The column that stands for the fitted value."""
        return self.parameters[0]

    def compact(self) -> Self:
        """What is the same in every row is then worked out once."""
        return self

    def inverted(self, support: Domain, p: Floats, middle: Floats, width: Floats) -> Floats:
        """Quantiles by root finding, from a rough middle and width of each row."""
        arrays = spread(p, middle, width + support.whole)

        def log_tails(y: Floats, which: Indices) -> Tails:
            lower, upper = self.take(which // p.shape[1]).log_tails(y[:, None])
            return lower[:, 0], upper[:, 0]

        return invert(support, support.to_line, log_tails, *(own.ravel() for own in arrays)).reshape(arrays[0].shape)


def taken(columns: list[Floats], rows: Indices | slice) -> list[Floats]:
    return [own[rows] if len(own) > 1 else own for own in columns]


def compacted(columns: list[Floats]) -> list[Floats]:
    return [own[:1] if (own == own[:1]).all() else own for own in columns]


@dataclass(frozen=True)
class Single(Distribution):
    law: Law
    theta: list[Floats]  # each a column; any trials come last

    @property
    def typical(self) -> Self:
        return self

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, theta=taken(self.theta, rows))

    def compact(self) -> Self:
        return replace(self, theta=compacted(self.theta))

    def normal_score(self, y: Floats) -> Floats:
        return self.law.normal_score(y, *self.theta)

    def log_density(self, y: Floats) -> Floats:
        return self.law.density_anywhere(y, *self.theta)

    def log_tails(self, y: Floats) -> Tails:
        return self.law.tails_anywhere(y, *self.theta)

    def quantile(self, p: Floats) -> Floats:
        return self.law.quantile(p, *self.theta)

    def moments(self) -> Moments:
        return self.law.moments(*self.theta)


@dataclass(frozen=True)
class Integrated(Distribution):
    law: Law
    theta: list[Floats]  # each (rows, 1, nodes)
    log_weights: Floats  # (rows, 1, nodes)

    @property
    def typical(self) -> Single:
        heaviest = self.log_weights.argmax(axis=-1, keepdims=True)
        return Single(self.law, [np.take_along_axis(values, heaviest, axis=-1)[..., 0] for values in self.theta])

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, theta=[values[rows] for values in self.theta], log_weights=self.log_weights[rows])

    def log_density(self, y: Floats) -> Floats:
        return log_total(self.law.density_anywhere(y[..., None], *self.theta) + self.log_weights)

    def log_tails(self, y: Floats) -> Tails:
        lower, upper = self.law.tails_anywhere(y[..., None], *self.theta)
        return log_total(lower + self.log_weights), log_total(upper + self.log_weights)

    def quantile(self, p: Floats) -> Floats:
        low, middle, high = np.split(self.typical.quantile(ONE_SD_EACH_WAY), 3, axis=1)
        return self.inverted(self.law.support, p, middle, high - low)

    def moments(self) -> Moments:
        return pooled(np.exp(self.log_weights), *self.law.moments(*self.theta))


def pooled(weights: Floats, means: Floats, variances: Floats) -> Moments:
    """Over the last axis."""
    mean = (weights * means).sum(axis=-1)
    return mean, (weights * (variances + (means - mean[..., None]) ** 2)).sum(axis=-1)
