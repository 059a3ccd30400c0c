"""What is known of each row's response: its value, or an interval that holds it."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from lssfit.numerics.arrays import Floats, Indices, Mask

_MOST_DISTINCT = 4_096


@dataclass(frozen=True, eq=False)
class Observed:
    y: Floats  # For a row with an interval, some value of the support inside it.
    trials: Floats | None = None
    # The response is above `lower`, and not above `upper`. Both are NaN where it is exact, and None if all rows are.
    lower: Floats | None = None
    upper: Floats | None = None

    def __getitem__(self, rows: slice | Indices | Mask) -> Observed:
        if isinstance(rows, slice) and rows == slice(0, self.y.size):
            return self
        return Observed(self.y[rows], *(None if own is None else own[rows] for own in self._columns[1:]))

    @property
    def _columns(self) -> list[Floats | None]:
        return [getattr(self, own.name) for own in fields(self)]

    @property
    def exact(self) -> Mask:
        return np.full(self.y.size, True) if self.lower is None else np.isnan(self.lower)

    @property
    def known(self) -> list[Floats]:
        """What a law takes after its parameters."""
        return [] if self.trials is None else [self.trials]

    @property
    def for_starts(self) -> Floats:
        return self.y if self.trials is None else self.y / np.maximum(self.trials, 1)

    def shifted(self, origin: float) -> Observed:
        if not origin:
            return self
        lower, upper = (None if ends is None else ends - origin for ends in (self.lower, self.upper))
        return Observed(self.y - origin, self.trials, lower, upper)

    @cached_property
    def distinct(self) -> tuple[Observed, Indices] | None:
        """The different rows, and which of them each row is, if there are far fewer of those."""
        glance = self.y[: 3 * _MOST_DISTINCT]
        if np.unique(glance).size > glance.size // 3:
            return None
        which = np.zeros(self.y.size, dtype=np.intp)
        for column in (own for own in self._columns if own is not None):
            values, codes = np.unique(column, return_inverse=True)
            _, first, which = np.unique(which * values.size + codes, return_index=True, return_inverse=True)
        return (self[first], which) if first.size <= min(_MOST_DISTINCT, self.y.size // 2) else None
