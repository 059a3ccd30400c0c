"""A table: named columns, each of numbers, dates or text."""

import hashlib
import json
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from lssfit.errors import DataError, quoted
from lssfit.limits import Limits
from lssfit.numerics.arrays import Codes, Floats, Indices, Mask

ColumnType = Literal["numeric", "date", "text"]


@dataclass(frozen=True, eq=False)
class Numeric:
    values: Floats  # NaN where missing

    @property
    def type(self) -> ColumnType:
        return "numeric"

    @property
    def missing(self) -> Mask:
        return np.isnan(self.values)

    def take(self, rows: Indices) -> Self:
        return replace(self, values=self.values[rows])


class Dates(Numeric):
    """Days since 1 January 1970, which serve wherever numbers do."""

    @property
    def type(self) -> ColumnType:
        return "date"


@dataclass(frozen=True, eq=False)
class Text:
    codes: Codes  # positions in `levels`; −1 where missing
    levels: tuple[str, ...]
    ordered: bool = False  # Whether the user chose the levels' order.
    ambiguous: bool = False  # Whether a level like 1.234 may be above a thousand.

    @property
    def type(self) -> ColumnType:
        return "text"

    @property
    def missing(self) -> Mask:
        return self.codes < 0

    def take(self, rows: Indices) -> Text:
        return replace(self, codes=self.codes[rows])


Column = Numeric | Text


@dataclass(frozen=True, eq=False)
class Table:
    rows: int
    columns: Mapping[str, Column]

    @property
    def types(self) -> dict[str, ColumnType]:
        return {name: column.type for name, column in self.columns.items()}

    def take(self, rows: Indices) -> Table:
        return Table(rows.size, {name: own.take(rows) for name, own in self.columns.items()})

    def with_only(self, names: Iterable[str]) -> Table:
        """The named columns, of which one that the table lacks is all missing."""
        absent = Numeric(np.full(self.rows, np.nan))
        return Table(self.rows, {name: self.columns.get(name, absent) for name in names})

    def digest(self) -> str:
        """A SHA-256 of the names and values, whatever kind of file they came in."""
        digest = hashlib.sha256()
        for name, column in self.columns.items():
            levels = column.levels if isinstance(column, Text) else "date" if isinstance(column, Dates) else None
            digest.update(json.dumps([name, self.rows, levels]).encode())
            digest.update(column_bytes(column))
        return f"sha256:{digest.hexdigest()}"


def column_bytes(column: Column) -> memoryview:
    """The stored form: little-endian doubles, or 32-bit codes to go with the levels."""
    array, kind = (column.values, "<f8") if isinstance(column, Numeric) else (column.codes, "<i4")
    return np.ascontiguousarray(array, kind).view(np.uint8).data


def number_label(value: float) -> str:
    """A number as the name of a level: 3, not 3.0."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def check_size(limits: Limits, *, rows: int = 0, columns: int = 0) -> None:
    if rows > limits.max_rows:
        raise DataError("too_many_rows", f"The table has more than {limits.max_rows:,} rows, the limit.")
    if columns > limits.max_columns:
        raise DataError("too_many_columns", f"The table has {columns:,} columns; the limit is {limits.max_columns:,}.")


def check_expansion(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        detail = f"The file expands to more than {most_bytes >> 20:,} MB, the limit. Send fewer rows or columns."
        raise DataError("expands_too_far", detail)


def check_cells(rows: int, columns: int, most_bytes: int) -> None:
    """Empty or repeated cells take next to no room in a file. They count as the 4 bytes of a short one in CSV."""
    check_expansion(4 * rows * columns, most_bytes)


def checked_names(names: Collection[str]) -> list[str]:
    """Column names without surrounding spaces, and all different."""
    positions: dict[str, int] = {}
    for position, raw in enumerate(names, 1):
        name = unicodedata.normalize("NFC", raw.strip()) or f"column {position}"
        if name in positions:
            detail = f"Columns {positions[name]} and {position} are both named {quoted(name)}. Rename one of them."
            raise DataError("duplicate_column", detail)
        if "\0" in name:
            raise DataError("unreadable_table", f"The name of column {position} holds a NUL character. Rename it.")
        positions[name] = position
    return list(positions)
