"""The values of expressions on a table's rows, and what happens to a row that has no usable value."""

from collections.abc import Callable

import numpy as np

from lssfit.errors import DataError, Notice, quoted
from lssfit.formula.arithmetic import calculate
from lssfit.formula.parser import parse_expression
from lssfit.formula.syntax import Name, column_names, label
from lssfit.numerics.arrays import Floats, Indices, Mask
from lssfit.tables.cells import MISSING_NUMBER, PLAIN_NUMBER
from lssfit.tables.table import Column, Numeric, Table, Text, number_label

Describe = Callable[[int], str]

TRUE_AND_FALSE = {"TRUE": 1.0, "FALSE": 0.0}
LARGEST_VALUE = 1e50  # Products and powers of anything larger could overflow.


class Rows:
    """Rows to score: one that is unusable gets an error of its own, and the rest go on."""

    def __init__(self, table: Table, positions: Indices | None = None) -> None:
        self.table = table
        self.count = table.rows
        self.errors: dict[int, DataError] = {}
        self.warnings: dict[int, list[Notice]] = {}
        self._positions = positions  # in the user's table, if rows were left out
        self._numbers: dict[str, Floats] = {}
        self._labels: dict[str, Text] = {}
        self._logical: set[str] = set()

    def number(self, row: int) -> int:
        """The row as the user counts: in the whole table, from 1."""
        return int(row if self._positions is None else self._positions[row]) + 1

    @property
    def usable(self) -> Mask:
        usable = np.ones(self.count, dtype=bool)
        usable[list(self.errors)] = False
        return usable

    @property
    def numbering(self) -> Indices:
        return (np.arange(self.count) if self._positions is None else self._positions) + 1

    def assume(self, expression: str, values: Column) -> None:
        """Gives an expression these values, whatever the columns in it hold."""
        if isinstance(values, Text):
            self._labels[expression] = values
        else:
            self._numbers[expression] = values.values

    def reject(self, rows: Mask, code: str, describe: Describe) -> None:
        """`describe` completes the sentence 'Row 7 …'."""
        for row in rows.nonzero()[0].tolist():
            if row not in self.errors:
                self.errors[row] = DataError(code, f"Row {self.number(row)} {describe(row)}")

    def warn(self, rows: Mask, code: str, message: str) -> None:
        if (found := rows.nonzero()[0]).size:
            notice = Notice(code=code, message=message)
            for row in found.tolist():
                if notice not in self.warnings.setdefault(row, []):
                    self.warnings[row].append(notice)

    def numbers(self, expression: str, *, required: bool = True) -> Floats:
        """The values of an arithmetic expression; NaN where a cell is missing or the row is rejected."""
        if expression not in self._numbers:
            node = parse_expression(expression)
            values = np.asarray(calculate(node, self.column))
            finite = np.abs(values) <= LARGEST_VALUE
            if not finite.all():
                unusable = ~finite
                for name in column_names(node):
                    missing = np.isnan(self.column(name))
                    unusable &= ~missing
                    if required:
                        self.require(name, missing)
                self.reject(unusable, "not_finite", lambda row: f"makes {quoted(label(node))} {_named(values[row])}.")
                values = np.where(finite, values, np.nan)
            self._numbers[expression] = values
        return self._numbers[expression]

    def labels(self, expression: str) -> Text:
        """The values of an expression as categories. Numbers come out in numeric order."""
        if expression not in self._labels:
            node = parse_expression(expression)
            column = self.table.columns[node.name] if isinstance(node, Name) else Numeric(self.numbers(expression))
            if isinstance(column, Numeric):
                missing = column.missing
                levels = np.unique(column.values[~missing])
                codes = np.where(missing, -1, levels.searchsorted(column.values)).astype(np.int32)
                column = Text(codes, tuple(map(number_label, levels.tolist())), ordered=True)
            self._labels[expression] = column
        return self._labels[expression]

    def require(self, name: str, missing: Mask) -> None:
        self.reject(missing, "missing_value", lambda _: f"has no value for {quoted(name)}, which the model needs.")

    def allow_true_and_false(self, name: str) -> None:
        self._logical.add(name)

    def column(self, name: str) -> Floats:
        """As numbers, with any infinities."""
        column = self.table.columns[name]
        if isinstance(column, Numeric):
            return column.values
        words = TRUE_AND_FALSE if name in self._logical else {}
        numbers = (float(x) if PLAIN_NUMBER.fullmatch(x) else words.get(x.upper(), np.nan) for x in column.levels)
        values = np.array([*numbers, np.nan])
        stray = np.isnan(values) & [*(level.lower() not in MISSING_NUMBER for level in column.levels), False]
        self.reject(
            stray[column.codes],
            "not_a_number",
            lambda row: f"has {quoted(column.levels[column.codes[row]])} for {quoted(name)}, which must be a number.",
        )
        return values[column.codes]


class TrainingRows(Rows):
    """Rows to fit to: one that is unusable stops the fit."""

    def reject(self, rows: Mask, code: str, describe: Describe) -> None:
        found = rows.nonzero()[0]
        if found.size:
            others = f" {found.size:,} rows are like this." if found.size > 1 else ""
            raise DataError(code, f"Row {self.number(found[0])} {describe(found[0])}{others}")


def _named(value: float) -> str:
    if np.isfinite(value):
        kind = f"larger than {LARGEST_VALUE:g}, the limit"
    else:
        kind = "undefined" if np.isnan(value) else "infinite"
    return f"{kind}. Correct the value or change the transformation"
