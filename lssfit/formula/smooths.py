"""Penalised terms: random effects, and which splines each function stands for."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lssfit.errors import DataError, quoted
from lssfit.formula.codings import Factor, Levels, Linear, learn_input
from lssfit.formula.rows import Rows
from lssfit.formula.splines import CyclicSpline, PSpline, Surface
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Floats, sums_by
from lssfit.numerics.blocks import Banded, Penalised

MOST_BY_LEVELS = 50
_CS_INTERVALS, _MARGIN_INTERVALS, _SURFACE_INTERVALS = 50, 10, 6


@dataclass(frozen=True, eq=False)
class KnownEffects(Banded):
    unknown: Floats  # For each row, what multiplies an effect that the model does not have.


class RandomEffect(Levels):
    kind: Literal["random"] = "random"
    by: Linear | None = None
    """For slopes: each level's effect is multiplied by this less `by_origin`."""

    by_origin: float = 0

    @property
    def name(self) -> str:
        return self.label

    @property
    def sources(self) -> list[Linear | Factor]:
        return [*super().sources, *([self.by] if self.by else [])]

    def _multiples(self, rows: Rows) -> Floats:
        return rows.numbers(self.by.expression) - self.by_origin if self.by else np.ones(rows.count)

    def block_to_score(self, rows: Rows, extrapolate: bool) -> KnownEffects:
        codes, multiples = self.codes(rows), self._multiples(rows)
        if (unknown := codes < 0).any():
            message = f"The model has no effect for this {quoted(self.subject)}, so the answer is for the population."
            rows.warn(unknown, "population_prediction", message)
        return KnownEffects(
            np.maximum(codes, 0), (multiples * ~unknown)[:, None], len(self.levels), multiples * unknown
        )

    def penalised(self, rows: Rows) -> Penalised:
        codes, multiples = self.codes(rows), self._multiples(rows)
        return Penalised(Banded(codes, multiples[:, None], len(self.levels)), None, sums_by(codes, multiples**2))


Smooth = Annotated[PSpline | CyclicSpline | Surface | RandomEffect, Field(discriminator="kind")]


def learn_smooths(variable: Variable, rows: Rows) -> list[Smooth]:
    if variable.kind == "random":
        return [_random(variable, rows)]
    if variable.kind == "te":
        return _tensor(variable, rows)
    spline = _spline(variable, variable, rows, _CS_INTERVALS if variable.kind == "cs" else 20)
    if variable.kind == "pbc":
        return [_cyclic(spline, variable.option("period"), rows)]
    spline = spline.model_copy(update={"kind": variable.kind})
    if not variable.inputs:
        return [spline]
    by = learn_input(variable.inputs[-1], rows)
    if not isinstance(by, Factor):
        return [spline.model_copy(update={"by": by})]
    if len(by.levels) > MOST_BY_LEVELS:
        detail = f"{quoted(variable.label)} would be {len(by.levels):,} curves; the limit is {MOST_BY_LEVELS}."
        raise DataError("formula_too_large", f"{detail} Use random(…, by = …) for so many levels.")
    return [spline.model_copy(update={"by": by, "part": level}) for level in by.levels]


def _random(variable: Variable, rows: Rows) -> RandomEffect:
    name, expression = variable.label, variable.argument.text
    if len(levels := Levels.present(rows, expression)) < 2:
        detail = f"{quoted(name)} has only one level in the rows used. Remove it from the formula."
        raise DataError("redundant_term", detail)
    effect = RandomEffect(label=name, expression=expression, levels=levels)
    if not variable.inputs:
        return effect
    by = learn_input(variable.inputs[-1], rows)
    return effect.model_copy(update={"by": by, "by_origin": float(rows.numbers(by.expression).mean())})


def _spline(term: Variable, along: Variable, rows: Rows, most: int) -> PSpline:
    x, intervals = rows.numbers(expression := along.argument.text), min(most, 10) if rows.count < 99 else most
    if np.unique(x[:200]).size < intervals:  # A glance usually settles it, and spares a sort.
        intervals = min(intervals, np.unique(x).size)
    return PSpline(
        label=term.label,
        expression=expression,
        lowest=x.min(),
        highest=x.max(),
        intervals=intervals,
        df=term.option("df"),
    )


def _cyclic(plain: PSpline, period: float | None, rows: Rows) -> CyclicSpline:
    """Hours from 0 to 23 have a period of 24, so by default it is one usual gap longer than the range."""
    distinct = np.unique(rows.numbers(plain.expression))
    if distinct.size < 3:
        raise DataError("too_few_values", f"{quoted(plain.label)} needs 3 distinct values in the rows used.")
    highest = plain.lowest + period if period else plain.highest + float(np.median(np.diff(distinct)))
    return CyclicSpline(
        **plain.model_dump(include={"label", "expression", "lowest", "intervals", "df"}), highest=highest
    )


def _tensor(variable: Variable, rows: Rows) -> list[Smooth]:
    """Five parts, each with its own smoothing: either variable's curve, that curve times the other, and the rest."""
    smooths: list[Smooth] = []
    for along, other in (variable.inputs, variable.inputs[::-1]):
        curve, by = _spline(variable, along, rows, _MARGIN_INTERVALS), learn_input(other, rows)
        product = {"by": by, "by_origin": float(rows.numbers(by.expression).mean())}
        smooths.append(curve.model_copy(update={"part": along.label}))
        smooths.append(curve.model_copy(update={"part": f"{along.label} by {other.label}", **product}))
    first, across = (_spline(variable, own, rows, _SURFACE_INTERVALS) for own in variable.inputs)
    fields = first.model_dump(include={"label", "expression", "lowest", "highest", "intervals", "df"})
    return [*smooths, Surface(**fields, across=across, part="both")]
