"""Reads records: JSON's list of objects, or the same as Python dictionaries."""

import math
import numbers
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from lssfit.errors import DataError, quoted
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.tables.cells import MISSING, typed_column
from lssfit.tables.delimited import decode
from lssfit.tables.table import Column, Numeric, Table, Text, check_size, checked_names, number_label

Records = Sequence[Mapping[str, Any]]

# Records may each bring keys of their own, so a small body can describe a huge table.
_SPARSEST = 20


def read_json(raw: bytes, limits: Limits = DEFAULT_LIMITS) -> Table:
    check_json_size(raw, limits)
    try:
        records = orjson.loads(decode(raw))
    except orjson.JSONDecodeError as error:
        raise invalid_json(error) from None
    if not isinstance(records, list):
        raise DataError("unreadable_table", 'The JSON must be a list of records, such as [{"age": 4, "bmi": 15.6}].')
    return from_records(records, limits)


def check_json_size(raw: bytes, limits: Limits) -> None:
    """Before parsing, which takes up to 40 times the memory of the text."""
    most = limits.max_json_values
    if len(raw) > most and sum(raw.count(sign) for sign in (b",", b"{", b"[")) > most:
        raise DataError("too_many_values", f"The JSON has more than {most:,} values, the limit. Send a table as CSV.")


def invalid_json(error: orjson.JSONDecodeError) -> DataError:
    return DataError(
        "invalid_json",
        f"The JSON is not valid at line {error.lineno}, column {error.colno}: {error.msg}."
        " Write a missing value as null; NaN and Infinity are not JSON.",
    )


def from_records(records: Records, limits: Limits = DEFAULT_LIMITS) -> Table:
    """A table to fit to. A column's type is decided from all its cells, as for CSV."""
    check_size(limits, rows=len(records))
    keys: dict[str, Any] = {}
    filled = 0
    for row, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise DataError("unreadable_table", f"Row {row} is not a record of names and values.")
        keys.update(record)
        filled += len(record)
    if not keys:
        raise DataError("empty_table", "There are no rows with values.")
    check_size(limits, columns=len(keys))
    names = checked_names([str(key) for key in keys])
    if len(keys) * len(records) > max(1_000_000, min(_SPARSEST * filled, limits.max_json_values), filled):
        detail = f"{len(records):,} rows with {len(keys):,} different names between them make too many empty cells."
        raise DataError("too_many_cells", detail)
    columns = {
        name: training_column(name, [record.get(key) for record in records])
        for name, key in zip(names, keys, strict=True)
    }
    return Table(len(records), columns)


def training_column(name: str, cells: Sequence[Any]) -> Column:
    if (column := _exact_numbers(cells)) is not None:
        return column
    for row, cell in enumerate(cells, 1):
        if isinstance(cell, dict | list):
            raise DataError("nested_value", f"Row {row} has a list or an object in {quoted(name)}. Flatten it.")
    return typed_column(pa.array([_as_text(cell) for cell in cells], pa.string()))


def rows_to_score(records: Records, names: Iterable[str]) -> Table:
    """The named columns, with no type decided from the batch: a row must mean the same alone as among others."""
    return Table(len(records), {name: scoring_column([record.get(name) for record in records]) for name in names})


def scoring_column(cells: Sequence[Any]) -> Column:
    if (column := _exact_numbers(cells)) is not None:
        return column
    positions: dict[str, int] = {}
    texts = (unicodedata.normalize("NFC", (_as_text(cell) or "").strip()) for cell in cells)
    codes = [-1 if text in MISSING else positions.setdefault(text, len(positions)) for text in texts]
    return Text(np.array(codes, dtype=np.int32), tuple(positions))


def _exact_numbers(cells: Sequence[Any]) -> Numeric | None:
    kinds = set(map(type, cells))
    if not kinds <= {float, int, type(None)}:
        return None
    if int in kinds and any(type(cell) is int and abs(cell) > 2**53 for cell in cells):
        return None
    return Numeric(np.array(cells, dtype=float))


def _as_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, numbers.Real) and not isinstance(cell, numbers.Integral):
        return None if math.isnan(cell) else number_label(float(cell))
    return str(cell)
