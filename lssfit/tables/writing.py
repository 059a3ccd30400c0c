"""Writes a table as CSV that is safe to open in a spreadsheet, or as Parquet."""

import io
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from lssfit.tables.dates import MICROSECONDS_A_DAY
from lssfit.tables.table import Column, Dates, Table, Text

if TYPE_CHECKING:
    import pandas as pd


def write_file(table: pd.DataFrame | pa.Table | Table, format: Literal["csv", "parquet"]) -> bytes:
    """A data frame's index is not written."""
    if isinstance(table, Table):
        table = pa.table({name: arrow_column(column) for name, column in table.columns.items()})
    arrow = table if isinstance(table, pa.Table) else pa.Table.from_pandas(table, preserve_index=False)
    file = io.BytesIO()
    if format == "parquet":
        texts = [own.name for own in arrow.schema if not pa.types.is_floating(own.type)]
        pyarrow.parquet.write_table(arrow, file, use_dictionary=texts)
    else:
        names = _inert(pa.array(arrow.column_names, pa.string())).to_pylist()
        pyarrow.csv.write_csv(pa.table([_inert(column) for column in arrow.columns], names), file)
    return file.getvalue()


def _inert(cells: pa.Array) -> pa.Array:
    """A spreadsheet would run text that starts like a formula. An apostrophe keeps it text."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    return pc.replace_substring_regex(cells, r"^(\s*[=+@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}-]|[\t\r])", r"'\1")


def arrow_column(column: Column) -> pa.Array:
    missing = column.missing
    if isinstance(column, Text):
        return pa.array(column.levels, pa.string()).take(pa.array(column.codes, mask=missing))
    values = np.where(missing, 0, column.values)
    whole = bool(((values == np.floor(values)) & (np.abs(values) <= 2**53)).all())
    if isinstance(column, Dates):
        if whole:
            return pa.array(values.astype(np.int32), pa.date32(), mask=missing)
        return pa.array(
            np.rint(values * (MICROSECONDS_A_DAY / 1000)).astype(np.int64), pa.timestamp("ms"), mask=missing
        )
    return pa.array(values.astype(np.int64) if whole else values, mask=missing)
