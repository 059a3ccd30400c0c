"""Penalised splines: of one variable, cyclic, and of two."""

from functools import cache
from typing import Literal

import numpy as np

from lssfit.errors import DataError, quoted
from lssfit.formula.codings import RANGE_MARGIN, Factor, Linear, Ranged
from lssfit.formula.rows import Rows
from lssfit.formula.shapes import Input
from lssfit.numerics.arrays import Floats
from lssfit.numerics.blocks import Banded, Penalised, add_cross
from lssfit.numerics.splines import cubic_b_splines

_WIDENING = 0.01


class Spline(Ranged):
    intervals: int
    df: float | None
    part: str | None = None
    """Which of a term's several smooths it is."""

    @property
    def name(self) -> str:
        return self.label if self.part is None else f"{self.label}[{self.part}]"

    @property
    def size(self) -> int:
        return self.intervals + 3

    @property
    def interval_width(self) -> float:
        return (1 + 2 * _WIDENING) * (self.highest - self.lowest) / self.intervals

    def block(self, rows: Rows) -> Banded:
        start = _WIDENING * self.intervals / (1 + 2 * _WIDENING)
        return cubic_b_splines(
            rows.numbers(self.expression), self.lowest, 1 / self.interval_width, start, self.intervals
        )

    def block_to_score(self, rows: Rows, extrapolate: bool) -> Banded:
        self._check_range(rows, extrapolate)
        return self.block(rows)

    def _check_range(self, rows: Rows, extrapolate: bool) -> None:
        x = rows.numbers(self.expression)
        if extrapolate:
            self.warn_outside(rows, x)
        else:
            rows.reject(self.outside(x), "out_of_range", lambda row: self._out_of_range(x[row]))

    def _out_of_range(self, x: float) -> str:
        return (
            f"has {x:.10g} for {quoted(self.subject)}, more than {RANGE_MARGIN:.0%} outside the training range of"
            f" {self.lowest:.10g} to {self.highest:.10g}. Set `extrapolate` to continue {self.label} as a line."
        )

    def free_and_bends(self) -> tuple[Floats, Floats]:
        """Coefficients that cost no penalty, and ones whose penalty is the sum of their squared multiples."""
        raise NotImplementedError

    def penalised(self, rows: Rows) -> Penalised:
        block = self.block(rows)
        gram = np.zeros((block.size, block.size))
        add_cross(block, block, np.ones(rows.count), 0, gram, 0, 0)
        free, bends = self.free_and_bends()
        # Taking out the best-fitting line makes the line's coefficient the overall slope.
        bends = bends - free @ np.linalg.lstsq(free.T @ gram @ free, free.T @ gram @ bends)[0]
        mass, rotation = np.linalg.eigh(bends.T @ gram @ bends)
        mass = np.where(mass > 1e-11 * gram.sum(where=gram > 0), mass, 0)
        available = np.count_nonzero(mass)
        if self.df and self.df >= available:
            detail = (
                f"The rows used allow {quoted(self.name)} fewer than {available} df on top of the line. Lower its df."
            )
            raise DataError("too_few_values", detail)
        # A bend that no row sees stays at 0, so it needs no coordinate.
        kept = (mass > 0) & (self.df != 0)
        return Penalised(block, (bends @ rotation)[:, kept], mass[kept], self.df)


class PSpline(Spline):
    """The bends of pb(), cs() or pbm(). The straight line is an ordinary, unpenalised column."""

    kind: Literal["pb", "cs", "pbm"] = "pb"
    by: Input | None = None
    """What multiplies it: a number less `by_origin`, or a factor's being at the level `part`."""

    by_origin: float = 0
    ties: tuple[int, ...] = ()
    """The coefficients that equal the next, which keeps the curve monotone. It then has no line."""

    @property
    def sources(self) -> list[Linear | Factor]:
        return [*super().sources, *([self.by] if self.by else [])]

    def block(self, rows: Rows) -> Banded:
        block = super().block(rows)
        if isinstance(self.by, Factor):
            block.values[self.by.known_codes(rows) != self.by.levels.index(str(self.part))] = 0
        elif self.by:
            block.values[:] *= rows.numbers(self.by.expression)[:, None] - self.by_origin
        return block

    def free_and_bends(self) -> tuple[Floats, Floats]:
        if self.ties:
            steps = np.delete(np.tri(self.size, self.size - 1, -1), self.ties, axis=1)
            return np.ones((self.size, 1)), steps @ np.linalg.inv(np.linalg.qr(np.diff(steps, 2, axis=0), mode="r"))
        line, bends = _line_and_bends(self.size)
        return line, bends @ _by_curvature(self.size) if self.kind == "cs" else bends


@cache
def _line_and_bends(size: int) -> tuple[Floats, Floats]:
    """Coefficients with no second differences, and those with a single second difference of 1."""
    line = np.column_stack([np.ones(size), np.linspace(-1, 1, size)])
    return line, np.linalg.pinv(np.diff(np.eye(size), 2, axis=0))


@cache
def _by_curvature(size: int) -> Floats:
    """f″ is straight between the second differences, so its square has this integral."""
    integral = (4 * np.eye(size - 2) + np.eye(size - 2, k=1) + np.eye(size - 2, k=-1)) / 6
    integral[0, 0] = integral[-1, -1] = 1 / 3
    return np.linalg.inv(np.linalg.cholesky(integral)).T


class CyclicSpline(Spline):
    """One period is from `lowest` to `highest`."""

    kind: Literal["pbc"] = "pbc"

    def block(self, rows: Rows) -> Banded:
        return cubic_b_splines(self.unit(rows.numbers(self.expression)) % 1, 0, self.intervals, 0, self.intervals)

    def _check_range(self, rows: Rows, extrapolate: bool) -> None:
        """Every value is in some period."""

    def free_and_bends(self) -> tuple[Floats, Floats]:
        same = np.eye(self.intervals)
        bends = np.linalg.pinv(np.roll(same, 1, axis=0) - 2 * same + np.roll(same, -1, axis=0), 1e-10)
        return np.ones((self.size, 1)), bends[np.arange(self.size) % self.intervals]


class Surface(Spline):
    """The part of te() that bends along both variables."""

    kind: Literal["te"] = "te"
    across: PSpline

    @property
    def sources(self) -> list[Linear | Factor]:
        return [*super().sources, *self.across.sources]

    @property
    def size(self) -> int:
        return super().size * self.across.size

    def block(self, rows: Rows) -> Banded:
        along, across = super().block(rows), self.across.block(rows)
        values = np.zeros((rows.count, 3 * across.size + 4))
        for k in range(4):
            values[:, k * across.size : k * across.size + 4] = along.values[:, [k]] * across.values
        return Banded(along.first * np.int32(across.size) + across.first, values, self.size)

    def free_and_bends(self) -> tuple[Floats, Floats]:
        """Each product of two waves costs the sum of their penalties."""
        lines, waves, costs = list[Floats](), list[Floats](), list[Floats]()
        for size in (self.intervals + 3, self.across.size):
            line, bends = _line_and_bends(size)
            own, sizes, _ = np.linalg.svd(bends, full_matrices=False)
            lines, waves, costs = [*lines, line], [*waves, own], [*costs, sizes**-2]
        return np.kron(*lines).astype(float), np.kron(*waves) / np.sqrt(np.add.outer(*costs)).ravel()
