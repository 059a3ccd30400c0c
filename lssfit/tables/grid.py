"""Finds the table in a grid of cells, as CSV and spreadsheets have it: under titles, and perhaps a row of units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from lssfit.errors import DataError, listed, quoted
from lssfit.limits import Limits
from lssfit.numerics.arrays import Indices, Mask
from lssfit.tables.cells import Cells, typed_columns
from lssfit.tables.figures import GROUPING, MISSING, MISSING_NUMBER, PLAIN_NUMBER
from lssfit.tables.options import Conventions, ReadOptions
from lssfit.tables.table import Column, Table, Text, check_size, checked_names

HEAD_LINES = 60
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totaal|(class|overall|group) (average|mean)):?", re.IGNORECASE)
_MAXIMA = re.compile(
    r"(points possible|possible points|max(\.|imum)? (points|marks?|score|grade)|out of):?", re.IGNORECASE
)
_VALUE = re.compile(rf"[<>≤≥=$€£\s]*[+−-]?[.,]?\d[\d.,:/TZ+{GROUPING}-]*([eE][+-]?\d+)?\s?[%$€£]?|[+-]?(?i:inf)")
_MEASURE = (
    r"(?:[kcdmµμunp]?(?:g|m|l|s|mol|Pa|U|IU|eq)[²³23]?|min|h|d|days?|weeks?|wk|months?|years?|yrs?|%|°[CF]?|mmHg|bpm"
    r"|lbs?|in|points?|pts|EUR|USD|GBP|[$€£]|10\^\d+|fl)"
)
_UNIT = re.compile(rf"\(.+\)|\[.+\]|{_MEASURE}(/{_MEASURE})*", re.IGNORECASE)


@dataclass(frozen=True)
class Line:
    number: int
    cells: list[str]  # without surrounding spaces, and not all empty

    @cached_property
    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell}

    @property
    def all_numbers(self) -> bool:
        return all(PLAIN_NUMBER.fullmatch(cell) for cell in self.cells if cell)

    def values(self, among: set[int]) -> int:
        return sum(bool(_VALUE.fullmatch(self.cells[position])) for position in among & self.filled)

    def words(self, among: set[int]) -> list[str]:
        cells = (self.cells[position] for position in sorted(among & self.filled))
        return [own for own in cells if not (_VALUE.fullmatch(own) or own in MISSING or own.lower() in MISSING_NUMBER)]


@dataclass(frozen=True)
class Layout:
    names: list[str]  # as they are written
    header_line: int
    data_line: int


def find_layout(head: list[Line], options: ReadOptions, limits: Limits) -> Layout:
    check_size(limits, columns=max(len(line.cells) for line in head))
    tail = head[max(1, len(head) // 2) :]
    filled = Counter(position for line in tail for position in line.filled)
    used = {k for k, count in filled.items() if 2 * count > len(tail)}  # Not a column of occasional notes.
    numeric = {k for k in filled if sum(line.values({k}) - len(line.words({k})) for line in tail) > 0}
    if options.header_line is None:
        header = _header([line for line in head if line.number < (options.data_line or np.inf)] or head, used, numeric)
    elif found := [line for line in head if line.number == options.header_line]:
        header = found[0]
    else:
        raise DataError("no_header", f"Line {options.header_line} has no column names. Check `header_line`.")
    checked = options.data_line is None
    if options.data_line is not None and options.data_line <= header.number:
        raise DataError("no_header", f"`data_line` must be below the column names, on line {header.number}.")
    below = [line for line in head if line.number >= (options.data_line or header.number + 1)]
    if checked and (maxima := [k for k, line in enumerate(below[:3]) if _is_maxima(line)]):
        if any(line.values(numeric) for line in below[: maxima[0]]):
            detail = (
                f"Line {below[maxima[0]].number} holds the highest possible marks, and is not a student. Remove it."
            )
            raise DataError("total_row", detail)
        below = below[maxima[0] + 1 :]
    if checked and below and len(below[0].cells) == len(header.cells):
        if _is_units(below[0], numeric) and used - {0} <= header.filled:
            below = below[1:]
        elif len(words := below[0].words(numeric)) > below[0].values(numeric):
            raise _two_headers(header, below[0], words)
    checked_names(header.cells)
    if not below:
        raise no_rows()
    return Layout(header.cells, header.number, below[0].number)


def _header(head: list[Line], used: set[int], numeric: set[int]) -> Line:
    def is_wide(line: Line) -> bool:
        named = len(line.filled)
        # A first column of row names has no name of its own.
        return (used - {0} <= line.filled and (named > 1 or not line.cells[0])) or named > max(2, len(used) / 2)

    first = next((k for k, line in enumerate(head) if is_wide(line)), 0)
    if first and len(head[first - 1].filled) > 1 and head[first].values(numeric) >= len(head[first].words(numeric)):
        first -= 1  # That is a row of data, under a header with few names.
    # Notes can be as wide as a narrow table. An empty line then parts them from it.
    for k in range(first + 1, len(head) - 1):
        if not numeric or head[k - 1].values(numeric) == len(numeric):
            break
        parted = head[k - 1].number + 1 < head[k].number == head[k + 1].number - 1
        if parted and is_wide(head[k]) and len(head[k].words(numeric)) == len(numeric):
            first = k
            break
    header = head[first]
    under_its_like = first > 0 and len(header.cells) == len(head[first - 1].cells)
    if header.all_numbers or (under_its_like and header.values(numeric) == len(numeric) > 0):
        detail = f"Line {header.number} holds numbers, not column names. Add a header line, or give `header_line`."
        raise DataError("no_header", detail)
    return header


def _is_units(line: Line, numeric: set[int]) -> bool:
    """One letter proves nothing: `m` may be a name, or a sex."""
    cells = [cell for cell in line.cells if cell not in ("", "-")]
    certain = any(len(word) > 1 or word in "%-" for word in line.words(numeric))
    return certain and all(_UNIT.fullmatch(cell) for cell in cells)


def _is_maxima(line: Line) -> bool:
    """A gradebook's row of what each assignment is out of."""
    return bool(_MAXIMA.fullmatch(line.cells[min(line.filled)]))


def _two_headers(header: Line, second: Line, words: list[str]) -> DataError:
    return DataError(
        "unclear_header",
        f"Line {second.number} has {listed([quoted(word) for word in words], 3)} where the lines below have numbers."
        f" If it holds the column names, give `header_line` as {second.number}. If it holds units or notes, give"
        f" `data_line` as {second.number + 1}. If it is a row of data under the names of line {header.number}, give"
        f" `data_line` as {second.number}.",
    )


def table_of(
    layout: Layout, cells: Sequence[Cells], options: ReadOptions, *, semicolons: bool = False
) -> tuple[Table, Conventions]:
    names = checked_names(layout.names)
    columns, conventions = typed_columns(dict(zip(names, cells, strict=True)), options, semicolons=semicolons)
    # Spreadsheets pad a table with rows and columns that hold nothing.
    for name, given in zip(names, layout.names, strict=True):
        if not given and columns[name].missing.all():
            del columns[name]
    empty = np.flatnonzero(np.logical_and.reduce([own.missing for own in columns.values()]))
    table = Table(next(iter(columns.values())).missing.size, columns)
    if empty.size:
        blank = empty[np.logical_and.reduce([_blank(own, empty) for own in cells])]
        table = table.take(np.delete(np.arange(table.rows), blank))
    _refuse_total_row(table)
    return table, conventions


def _blank(cells: Cells, rows: Indices) -> Mask:
    if isinstance(cells, Column):
        return cells.missing[rows]
    return pc.equal(pc.utf8_trim_whitespace(cells.take(rows)), "").fill_null(True).to_numpy(zero_copy_only=False)


def _refuse_total_row(table: Table) -> None:
    for column in table.columns.values():
        if not isinstance(column, Text) or (code := column.codes[-1]) < 0:
            continue
        if _TOTAL.fullmatch(column.levels[code]) and table.rows > 1 and np.count_nonzero(column.codes == code) == 1:
            detail = (
                f"Row {table.rows}, the last, is marked {quoted(column.levels[code])}, and would be fitted as data."
                " Remove it."
            )
            raise DataError("total_row", detail)


def no_rows() -> DataError:
    return DataError("empty_table", "The file has a header line but no rows.")
