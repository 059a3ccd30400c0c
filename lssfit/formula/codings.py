"""How a variable becomes columns. A coding holds what was learnt from the training rows, so new rows match them."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

import numpy as np

from lssfit.errors import DataError, Plain, listed, quoted
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.formula.syntax import Name, column_names, label
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Codes, Floats
from lssfit.tables.cells import PLAIN_NUMBER
from lssfit.tables.table import number_label

# How far outside the training range, as a share of it, a curve is trusted.
RANGE_MARGIN = 0.05


class Learnt(Plain):
    label: str
    expression: str

    @property
    def sources(self) -> list[Linear | Factor]:
        """The plain variables that it is made from."""
        return [Linear(label=self.subject, expression=self.expression)]

    @property
    def columns_used(self) -> list[str]:
        return list(
            dict.fromkeys(name for own in self.sources for name in column_names(parse_expression(own.expression)))
        )

    @property
    def subject(self) -> str:
        return label(parse_expression(self.expression))


class Levels(Learnt):
    """The categories of a factor or a random effect."""

    levels: list[str]

    @staticmethod
    def present(rows: Rows, expression: str) -> list[str]:
        column = rows.labels(expression)
        used = [column.levels[code] for code in np.bincount(column.codes + 1)[1:].nonzero()[0].tolist()]
        return used if column.ordered else sorted(used, key=lambda level: (level.casefold(), level))

    @staticmethod
    def of(rows: Rows, column: str) -> Levels:
        return Levels(label=column, expression=(text := Name(column).text), levels=Levels.present(rows, text))

    def codes(self, rows: Rows) -> Codes:
        """Each row's position among the levels; −1 if it is missing or unknown."""
        column = rows.labels(self.expression)
        known = self._positions
        positions = [
            known[level] if level in known else self._aliases.get(_plain(level), -1) for level in column.levels
        ]
        return np.array([*positions, -1], dtype=np.int32)[column.codes]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {level: position for position, level in enumerate(self.levels)}

    @cached_property
    def _aliases(self) -> dict[str, int]:
        """JSON and CSV spell the same cell as 3, "3" and "3.0", or as true and "TRUE"."""
        aliases: dict[str, int] = {}
        for position, level in enumerate(self.levels):
            aliases[_plain(level)] = -1 if _plain(level) in aliases else position
        return aliases


def _plain(level: str) -> str:
    if PLAIN_NUMBER.fullmatch(level) and abs(float(level)) < 2**53:
        return number_label(float(level))
    return level.upper() if level.lower() in ("true", "false") else level


class Ranged(Learnt):
    """A curve, which is known only over the range of its training values."""

    lowest: float
    highest: float

    def outside(self, x: Floats) -> np.ndarray:
        margin = RANGE_MARGIN * (self.highest - self.lowest)
        return (x < self.lowest - margin) | (x > self.highest + margin)

    def warn_outside(self, rows: Rows, x: Floats) -> None:
        if (outside := self.outside(x)).any():
            message = (
                f"{quoted(self.subject)} is outside the range of the training data, so {self.label} is extrapolated."
            )
            rows.warn(outside, "extrapolated", message)

    def unit(self, x: Floats) -> Floats:
        return (x - self.lowest) / (self.highest - self.lowest)


class Linear(Learnt):
    kind: Literal["number"] = "number"

    @property
    def sources(self) -> list[Linear | Factor]:
        return [self]

    def names(self, full: bool) -> list[str]:
        return [self.label]

    def columns(self, rows: Rows, full: bool) -> Floats:
        return rows.numbers(self.expression)[None]


class Factor(Levels):
    """Treatment contrasts, or with `full` a column for every level."""

    kind: Literal["factor"] = "factor"

    @property
    def sources(self) -> list[Linear | Factor]:
        return [self]

    def names(self, full: bool) -> list[str]:
        return [f"{self.label}[{level}]" for level in self.levels[not full :]]

    def columns(self, rows: Rows, full: bool) -> Floats:
        return (self.known_codes(rows) == np.arange(not full, len(self.levels))[:, None]).astype(float)

    def known_codes(self, rows: Rows) -> Codes:
        """Rejects a row that has none."""
        codes = self.codes(rows)
        if (unusable := codes < 0).any():
            given = rows.labels(self.expression)
            rows.require(self.subject, given.missing)
            known = listed([quoted(level) for level in self.levels])
            rows.reject(
                unusable,
                "unknown_level",
                lambda row: (
                    f"has {quoted(given.levels[given.codes[row]])} for {quoted(self.subject)},"
                    f" but the model knows only {known}."
                ),
            )
        return codes


class Curve(Ranged):
    @property
    def size(self) -> int:
        raise NotImplementedError

    def basis(self, unit: Floats) -> Floats:
        raise NotImplementedError

    def names(self, full: bool) -> list[str]:
        return [f"{self.label}[{k}]" for k in range(1, self.size + 1)]

    def columns(self, rows: Rows, full: bool) -> Floats:
        x = rows.numbers(self.expression)
        self.warn_outside(rows, x)
        return self.basis(self.unit(x))


class Polynomial(Curve):
    """Polynomials that are orthonormal over the training rows, by their three-term recurrence."""

    kind: Literal["poly"] = "poly"
    centres: list[float]
    norms: list[float]

    @property
    def size(self) -> int:
        return len(self.centres)

    @staticmethod
    def recurrence(unit: Floats, degree: int) -> tuple[list[float], list[float]]:
        centres, norms = [], [unit.size**0.5]
        previous, current = np.zeros(unit.size), np.full(unit.size, 1 / norms[0])
        for _ in range(degree):
            centres.append(float(unit @ current**2))
            following = (unit - centres[-1]) * current - norms[-1] * previous
            norms.append(float(np.linalg.norm(following)))
            previous, current = current, following / norms[-1]
        return centres, norms

    def basis(self, unit: Floats) -> Floats:
        columns = [np.zeros(unit.size), np.full(unit.size, 1 / self.norms[0])]
        for k, centre in enumerate(self.centres):
            columns.append(((unit - centre) * columns[-1] - self.norms[k] * columns[-2]) / self.norms[k + 1])
        return np.array(columns[2:])


class NaturalSpline(Curve):
    """A cubic spline with knots at quantiles, straight beyond the training range and 0 at its lower end."""

    kind: Literal["ns"] = "ns"
    knots: list[float]  # interior, on the unit scale

    @property
    def size(self) -> int:
        return len(self.knots) + 1

    def basis(self, unit: Floats) -> Floats:
        spline, slopes = self._spline
        inside = np.clip(unit, 0, 1)
        return (spline(inside) + (unit - inside)[:, None] * slopes[(unit > 1).astype(int)]).T

    @cached_property
    def _spline(self) -> tuple[Callable[[Floats], Floats], Floats]:
        from scipy.interpolate import BSpline  # noqa: PLC0415 - a fifth of the service's start-up, for a rare term

        knots = [0, 0, 0, 0, *self.knots, 1, 1, 1, 1]
        b_splines = np.eye(len(knots) - 4)[:, 1:]
        end_curvatures = BSpline(knots, b_splines, 3)([0, 1], nu=2)
        straight_at_ends = np.linalg.qr(end_curvatures.T, mode="complete").Q[:, 2:]
        spline = BSpline(knots, b_splines @ straight_at_ends, 3)
        return spline, spline([0, 1], nu=1)


def learn_input(variable: Variable, rows: Rows) -> Linear | Factor:
    """For a smooth, the coding of its straight line."""
    name, expression = variable.label, variable.argument.text
    if variable.kind != "factor":
        return Linear(label=name, expression=expression)
    levels = Levels.present(rows, expression)
    if len(levels) < 2:
        detail = (
            f"{quoted(name)} has only one level, {quoted(levels[0])}, in the rows used. Remove it from the formula."
        )
        raise DataError("redundant_term", detail)
    return Factor(label=name, expression=expression, levels=levels)


def learn_coding(variable: Variable, rows: Rows) -> Linear | Factor | Polynomial | NaturalSpline:
    if variable.kind not in ("poly", "ns"):
        return learn_input(variable, rows)
    name, expression = variable.label, variable.argument.text
    x, size = rows.numbers(expression), int(variable.options[0][1])
    distinct = np.unique(x)
    if distinct.size <= size:
        detail = f"{quoted(name)} needs {size + 1} distinct values, and the rows used have {distinct.size}."
        raise DataError("too_few_values", detail)
    lowest, highest = float(distinct[0]), float(distinct[-1])
    unit = (x - lowest) / (highest - lowest)
    if variable.kind == "poly":
        centres, norms = Polynomial.recurrence(unit, size)
        return Polynomial(
            label=name, expression=expression, lowest=lowest, highest=highest, centres=centres, norms=norms
        )
    knots = np.quantile(unit, np.linspace(0, 1, size + 1))
    if not (np.diff(knots) > 0).all():
        detail = f"{quoted(name)} has knots that coincide, because many values are tied. Lower its df, or use pb()."
        raise DataError("too_few_values", detail)
    return NaturalSpline(label=name, expression=expression, lowest=lowest, highest=highest, knots=knots[1:-1].tolist())
