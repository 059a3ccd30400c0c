"""The distribution of a finite mixture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lssfit.families.domains import Domain
from lssfit.families.law import Moments
from lssfit.model.distribution import ONE_SD_EACH_WAY, Distribution, Single, compacted, pooled, taken
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.tails import Tails


@dataclass(frozen=True)
class Blend(Distribution):
    parts: Sequence[Distribution]
    log_weights: list[Floats]  # a column for each part
    support: Domain

    @property
    def typical(self) -> Single:
        return self.parts[0].typical

    @property
    def parameters(self) -> list[Floats]:
        return [own for part in self.parts for own in part.parameters] + [np.exp(own) for own in self.log_weights]

    @property
    def location(self) -> Floats:
        """The average mu, or where the families differ and so may their mu, the average middle."""
        singles = [part.typical for part in self.parts]
        alike = all(own.law == singles[0].law for own in singles)
        middles = (own.location if alike else own.law.centre(*own.theta)[0] for own in singles)
        return np.atleast_2d(sum(np.exp(log) * own for log, own in zip(self.log_weights, middles, strict=True)))

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, parts=[own.take(rows) for own in self.parts], log_weights=taken(self.log_weights, rows))

    def compact(self) -> Self:
        return replace(self, parts=[own.compact() for own in self.parts], log_weights=compacted(self.log_weights))

    def log_density(self, y: Floats) -> Floats:
        return self._log_average([own.log_density(y) for own in self.parts])

    def log_tails(self, y: Floats) -> Tails:
        lower, upper = zip(*(own.log_tails(y) for own in self.parts), strict=True)
        return self._log_average(lower), self._log_average(upper)

    def quantile(self, p: Floats) -> Floats:
        places = _stacked([own.typical.quantile(ONE_SD_EACH_WAY) for own in self.parts])
        middle = (places[:, 1:2] * np.exp(_stacked(self.log_weights))).sum(axis=-1)
        return self.inverted(self.support, p, middle, np.ptp(places, axis=(1, 2))[:, None] / 2)

    def moments(self) -> Moments:
        means, variances = zip(*(own.moments() for own in self.parts), strict=True)
        return pooled(np.exp(_stacked(self.log_weights)), _stacked(means), _stacked(variances))

    def _log_average(self, logs: Sequence[Floats]) -> Floats:
        return np.logaddexp.reduce(_stacked([a + b for a, b in zip(logs, self.log_weights, strict=True)]), axis=-1)


def _stacked(arrays: Sequence[Floats]) -> Floats:
    return np.stack(np.broadcast_arrays(*arrays), axis=-1)
