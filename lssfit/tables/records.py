"""Reads records: JSON's list of objects, JSON Lines, or the same as Python dictionaries."""

import datetime
import math
import numbers
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from lssfit.errors import DataError, quoted
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.tables.cells import Cells, typed_columns
from lssfit.tables.delimited import as_utf8
from lssfit.tables.figures import EITHER_MARK, MISSING
from lssfit.tables.options import Reading, ReadOptions
from lssfit.tables.table import Column, Numeric, Table, Text, check_size, checked_names, number_label

Records = Sequence[Mapping[str, Any]]

# Records may each bring keys of their own, so a small body can describe a huge table.
_SPARSEST = 20


def read_json(raw: bytes, options: ReadOptions, limits: Limits) -> tuple[Table, Reading]:
    """A list of records, or JSON Lines."""
    check_json_size(raw, limits)
    text, encoding = as_utf8(raw, options.encoding)
    lines = text[:1000].lstrip().startswith(b"{")
    records = _json_lines(text) if lines else _parsed(text)
    if not isinstance(records, list):
        raise _not_records()
    columns, conventions = typed_columns(_record_cells(records, limits), options)
    reading = Reading(**dict(conventions), format="jsonl" if lines else "json", encoding=encoding)
    return Table(len(records), columns), reading


def _json_lines(text: bytes) -> list[Any]:
    lines = text.splitlines()
    try:
        records = [orjson.loads(line) for line in lines if line.strip()]
    except orjson.JSONDecodeError:
        with suppress(orjson.JSONDecodeError):
            orjson.loads(text)
            raise _not_records() from None
        records = [_parsed(line, above) for above, line in enumerate(lines) if line.strip()]
    if len(records) == 1 and any(isinstance(value, list | dict) for value in records[0].values()):
        raise _not_records()
    return records


def _parsed(text: bytes, lines_above: int = 0) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        error.lineno += lines_above
        raise invalid_json(error) from None


def _not_records() -> DataError:
    detail = 'The JSON must be a list of records, such as [{"age": 4, "bmi": 15.6}], or one record on each line.'
    return DataError("unreadable_table", detail)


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
    return Table(len(records), typed_columns(_record_cells(records, limits), ReadOptions())[0])


def _record_cells(records: Records, limits: Limits) -> dict[str, Cells]:
    check_size(limits, rows=len(records))
    keys: dict[str, Any] = {}
    filled = 0
    for row, record in enumerate(records, 1):
        if type(record) is not dict and not isinstance(record, Mapping):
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
    return {
        name: as_cells(name, [record.get(key) for record in records]) for name, key in zip(names, keys, strict=True)
    }


def as_cells(name: str, values: Sequence[Any]) -> Cells:
    """From Python's values, of any types."""
    if (column := _exact_numbers(values, kinds := set(map(type, values)))) is not None:
        return column
    if kinds <= {str, type(None)}:
        return pa.array(values, pa.string())
    for row, cell in enumerate(values, 1):
        if isinstance(cell, dict | list):
            raise DataError("nested_value", f"Row {row} has a list or an object in {quoted(name)}. Flatten it.")
    texts = [as_text(cell) for cell in values]
    if any(isinstance(cell, str) and "," in cell for cell in values):  # The number 1.234 must not pass for 1,234.
        texts = [
            f"{text}0" if text and not isinstance(cell, str) and EITHER_MARK.fullmatch(text) else text
            for cell, text in zip(values, texts, strict=True)
        ]
    return pa.array(texts, pa.string())


def rows_to_score(records: Records, names: Iterable[str]) -> Table:
    """The named columns, with no type decided from the batch: a row must mean the same alone as among others."""
    return Table(len(records), {name: scoring_column([record.get(name) for record in records]) for name in names})


def scoring_column(cells: Sequence[Any]) -> Column:
    if (column := _exact_numbers(cells, kinds := set(map(type, cells)))) is not None:
        return column
    texts = cells if kinds <= {str, type(None)} else [as_text(cell) for cell in cells]
    positions: dict[str, int] = {}
    tidied = {text: unicodedata.normalize("NFC", (text or "").strip()) for text in dict.fromkeys(texts)}
    codes = {text: -1 if own in MISSING else positions.setdefault(own, len(positions)) for text, own in tidied.items()}
    return Text(np.array([codes[text] for text in texts], dtype=np.int32), tuple(positions))


def _exact_numbers(cells: Sequence[Any], kinds: set[type]) -> Numeric | None:
    if not kinds <= {float, int, type(None)}:
        return None
    try:
        values = np.array(cells, dtype=float)
    except OverflowError:
        return None
    if int in kinds and (np.abs(values) >= 2**53).any():
        return None if any(type(cell) is int and abs(cell) > 2**53 for cell in cells) else Numeric(values)
    return Numeric(values)


def as_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, numbers.Real) and not isinstance(cell, numbers.Integral):
        return None if math.isnan(cell) else number_label(float(cell))
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, datetime.timedelta):
        return number_label(cell / datetime.timedelta(days=1))
    return str(cell)
