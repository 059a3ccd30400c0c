"""The values of expressions on a table's rows, and what happens to a row that has no usable value."""

from collections.abc import Callable, Collection

import numpy as np

from lssfit.errors import DataError, Notice, quoted
from lssfit.formula.arithmetic import calculate
from lssfit.formula.parser import parse_expression
from lssfit.formula.syntax import Name, column_names, label
from lssfit.numerics.arrays import Floats, Indices, Mask
from lssfit.tables.dates import certain_days, date_label, days
from lssfit.tables.figures import BOUNDED, EITHER_MARK, MISSING_NUMBER, PLAIN_NUMBER
from lssfit.tables.table import Column, Dates, Numeric, Table, Text, number_label

Describe = Callable[[int], str]

TRUE_AND_FALSE = {"TRUE": 1.0, "FALSE": 0.0}
LARGEST_VALUE = 1e50  # Products and powers of anything larger could overflow.


class Rows:
    """Rows to score: one that is unusable gets an error of its own, and the rest go on."""

    def __init__(self, table: Table, positions: Indices | None = None, *, dates: Collection[str] | None = None) -> None:
        """`dates` are the columns that held dates in the fit. If they are not known, any may."""
        self.table = table
        self.count = table.rows
        self.errors: dict[int, DataError] = {}
        self.warnings: dict[int, list[Notice]] = {}
        self._positions = positions  # in the user's table, if rows were left out
        self._numbers: dict[str, Floats] = {}
        self._labels: dict[str, Text] = {}
        self._logical: set[str] = set()
        self._dates = dates
        self._bounds: dict[str, Collection[str]] = {}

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
            # Rows with the same warnings share one list, since there may be a million of them.
            notice, warned = Notice(code=code, message=message), found.tolist()
            before = list(map(self.warnings.get, warned))
            lists = dict(zip(map(id, before), before, strict=True))
            after = {key: own if own and notice in own else [*(own or ()), notice] for key, own in lists.items()}
            self.warnings.update(zip(warned, map(after.__getitem__, map(id, before)), strict=True))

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
                names = [(date_label if isinstance(column, Dates) else number_label)(own) for own in levels.tolist()]
                column = Text(codes, tuple(names), ordered=True)
            self._labels[expression] = column
        return self._labels[expression]

    def require(self, name: str, missing: Mask) -> None:
        self.reject(missing, "missing_value", lambda _: f"has no value for {quoted(name)}, which the model needs.")

    def allow_true_and_false(self, name: str) -> None:
        self._logical.add(name)

    def allow_bounds(self, name: str, signs: Collection[str]) -> None:
        """Lets a cell such as <3 stand for its number."""
        self._bounds[name] = signs

    def signed(self, name: str, signs: Collection[str]) -> Mask:
        """The rows whose cell is a bound with one of these signs."""
        if not isinstance(column := self.table.columns[name], Text):
            return np.zeros(self.count, dtype=bool)
        bounds = map(BOUNDED.fullmatch, column.levels)
        return np.array([*(own is not None and own["sign"] in signs for own in bounds), False])[column.codes]

    def column(self, name: str) -> Floats:
        """As numbers, with any infinities."""
        column = self.table.columns[name]
        if isinstance(column, Numeric):
            if isinstance(column, Dates) and not self._may_hold_dates(name):
                self.reject(~column.missing, "not_a_number", lambda _: self._unreadable(name, "a date"))
            return column.values
        values = np.array([*(self._number(name, column, level) for level in column.levels), np.nan])
        stray = np.isnan(values) & [*(level.lower() not in MISSING_NUMBER for level in column.levels), False]
        self.reject(
            stray[column.codes], "not_a_number", lambda row: self._stray(name, column.levels[column.codes[row]])
        )
        return values[column.codes]

    def _number(self, name: str, column: Text, cell: str) -> float:
        if column.ambiguous and EITHER_MARK.fullmatch(cell):
            return np.nan
        if PLAIN_NUMBER.fullmatch(cell):
            return float(cell)
        if (bound := BOUNDED.fullmatch(cell)) and bound["sign"] in self._bounds.get(name, ()):
            return float(bound["number"])
        if name in self._logical:
            return TRUE_AND_FALSE.get(cell.upper(), np.nan)
        return certain_days(cell) if self._may_hold_dates(name) else np.nan

    def _may_hold_dates(self, name: str) -> bool:
        return self._dates is None or name in self._dates

    def _stray(self, name: str, cell: str) -> str:
        if EITHER_MARK.fullmatch(cell) and not (BOUNDED.fullmatch(cell) and name in self._bounds):
            advice = " Its mark could be decimal or separate thousands: in a file, `decimal` says which."
        elif np.isnan(certain_days(cell)) and not np.isnan(days(cell, "dmy")):
            return (
                f"has {quoted(cell)} for {quoted(name)}, whose day and month could be either way round. Write it as"
                " 2020-04-03, or read the file with `date_order`."
            )
        elif name in self._bounds and BOUNDED.fullmatch(cell):
            advice = " Name the column in `censoring` as `left` for cells with <, and as `right` for those with >."
        else:
            advice = ""
        return self._unreadable(name, quoted(cell)) + advice

    def _unreadable(self, name: str, found: str) -> str:
        wanted = "a date, such as 2020-04-03" if name in (self._dates or ()) else "a number"
        return f"has {found} for {quoted(name)}, which must be {wanted}."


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
