"""Penalised terms: P-splines and random effects."""

from __future__ import annotations

from functools import cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lssfit.errors import DataError, quoted
from lssfit.formula.codings import RANGE_MARGIN, Levels, Ranged
from lssfit.formula.rows import Rows
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Floats
from lssfit.numerics.blocks import Banded, Penalised, add_cross
from lssfit.numerics.splines import cubic_b_splines

_WIDENING = 0.01


class PSpline(Ranged):
    """The bends of pb(). Its straight line is an ordinary, unpenalised column."""

    kind: Literal["pb"] = "pb"
    intervals: int
    df: float | None

    def block(self, rows: Rows) -> Banded:
        scale = self.intervals / ((1 + 2 * _WIDENING) * (self.highest - self.lowest))
        start = _WIDENING * self.intervals / (1 + 2 * _WIDENING)
        return cubic_b_splines(rows.numbers(self.expression), self.lowest, scale, start, self.intervals)

    def block_to_score(self, rows: Rows, extrapolate: bool) -> Banded:
        x = rows.numbers(self.expression)
        if extrapolate:
            self.warn_outside(rows, x)
        else:
            rows.reject(self.outside(x), "out_of_range", lambda row: self._out_of_range(x[row]))
        return self.block(rows)

    def _out_of_range(self, x: float) -> str:
        return (
            f"has {x:.10g} for {quoted(self.subject)}, more than {RANGE_MARGIN:.0%} outside the training range of"
            f" {self.lowest:.10g} to {self.highest:.10g}. Set `extrapolate` to continue {self.label} as a line."
        )

    def penalised(self, rows: Rows) -> Penalised:
        block = self.block(rows)
        gram = np.zeros((block.size, block.size))
        add_cross(block, block, np.ones(rows.count), 0, gram, 0, 0)
        line, bends = _line_and_bends(block.size)
        # A line costs no penalty. Taking out the best-fitting one makes the line's coefficient the overall slope.
        bends = bends - line @ np.linalg.solve(line.T @ gram @ line, line.T @ gram @ bends)
        mass, rotation = np.linalg.eigh(bends.T @ gram @ bends)
        mass = np.where(mass > 1e-11 * rows.count, mass, 0)
        available = np.count_nonzero(mass)
        if self.df and self.df >= available:
            detail = (
                f"The rows used allow {quoted(self.label)} fewer than {available} df on top of the line. Lower its df."
            )
            raise DataError("too_few_values", detail)
        # A bend that no row sees stays at 0, so it needs no coordinate.
        kept = (mass > 0) & (self.df != 0)
        return Penalised(block, (bends @ rotation)[:, kept], mass[kept], self.df)


@cache
def _line_and_bends(size: int) -> tuple[Floats, Floats]:
    """Coefficients with no second differences, and those with a single second difference of 1."""
    line = np.column_stack([np.ones(size), np.linspace(-1, 1, size)])
    return line, np.linalg.pinv(np.diff(np.eye(size), 2, axis=0))


class RandomEffect(Levels):
    kind: Literal["random"] = "random"

    def block_to_score(self, rows: Rows, extrapolate: bool) -> Banded:
        """A row whose level is unknown has a 0 in place of its 1."""
        codes = self.codes(rows)
        if (unknown := codes < 0).any():
            message = f"The model has no effect for this {quoted(self.subject)}, so the answer is for the population."
            rows.warn(unknown, "population_prediction", message)
        return Banded(np.maximum(codes, 0), 1.0 - unknown[:, None], len(self.levels))

    def penalised(self, rows: Rows) -> Penalised:
        codes = self.codes(rows)
        block = Banded(codes, np.ones((rows.count, 1)), len(self.levels))
        return Penalised(block, None, np.bincount(codes).astype(float))


Smooth = Annotated[PSpline | RandomEffect, Field(discriminator="kind")]


def learn_smooth(variable: Variable, rows: Rows) -> Smooth:
    name, expression = variable.label, variable.argument.text
    if variable.kind == "random":
        levels = Levels.present(rows, expression)
        if len(levels) < 2:
            detail = f"{quoted(name)} has only one level in the rows used. Remove it from the formula."
            raise DataError("redundant_term", detail)
        return RandomEffect(label=name, expression=expression, levels=levels)
    x = rows.numbers(expression)
    intervals = 10 if rows.count < 99 else 20
    if np.unique(x[:200]).size < intervals:  # A glance usually settles it, and spares a sort.
        intervals = min(intervals, np.unique(x).size)
    return PSpline(
        label=name, expression=expression, lowest=x.min(), highest=x.max(), intervals=intervals, df=variable.option
    )
