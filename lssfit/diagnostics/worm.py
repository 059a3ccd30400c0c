"""Sorted residuals against those of a normal sample (van Buuren and Fredriks, 2001)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from lssfit.model.checks import Stretch
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.special import HALF_LOG_2PI

_Z_95 = 1.96
_MOST_STRETCHES, _FEWEST_IN_A_STRETCH = 60, 5


@dataclass(frozen=True)
class Worm:
    observed: Floats  # sorted

    @cached_property
    def _lower_half(self) -> tuple[Floats, Floats]:
        n = self.observed.size
        p = (np.arange((n + 1) // 2) + 0.5) / n
        z = special.ndtri(p)
        return z, _half_width(p, z, n)

    @cached_property
    def expected(self) -> Floats:
        half = self._lower_half[0]
        return np.concatenate([half, -half[: self.observed.size // 2][::-1]])

    @property
    def outside(self) -> int:
        (z, band), n = self._lower_half, self.observed.size
        lower, upper = self.observed[: z.size], self.observed[::-1][: n // 2]
        below = np.count_nonzero(np.abs(lower - z) > band)
        return int(below + np.count_nonzero(np.abs(upper + z[: n // 2]) > band[: n // 2]))

    @property
    def filliben(self) -> float | None:
        centred = self.observed - self.observed.mean()
        scale = float(centred @ centred * (self.expected @ self.expected)) ** 0.5
        return float(centred @ self.expected) / scale if scale else None

    @property
    def stretches(self) -> list[Stretch]:
        if self.observed.size < _FEWEST_IN_A_STRETCH:
            return []
        edges = rank_edges(self.observed.size, _MOST_STRETCHES, _FEWEST_IN_A_STRETCH)
        means = [(np.add.reduceat(own, edges[:-1]) / np.diff(edges)).tolist() for own in (self.expected, self.observed)]
        return [Stretch(expected=z, observed=r) for z, r in zip(*means, strict=True)]


def band(z: Floats, n: int) -> Floats:
    """Half the width of the pointwise 95% band."""
    return _half_width(special.ndtr(z), z, n)


def _half_width(p: Floats, z: Floats, n: int) -> Floats:
    return _Z_95 * np.sqrt(p * (1 - p) / n) * np.exp(0.5 * z * z + HALF_LOG_2PI)


def rank_edges(n: int, most: int, fewest: int = 1) -> Indices:
    """Cuts n sorted values into runs that are equally long in normal score, and so shortest in the tails."""
    reach = -special.ndtri(0.5 / max(n, 2))
    inner = np.rint(n * special.ndtr(np.linspace(-reach, reach, most + 1)[1:-1]) / fewest).astype(np.intp) * fewest
    return np.unique([0, *inner[inner <= n - fewest], n])
