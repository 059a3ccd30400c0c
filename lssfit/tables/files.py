"""Reads a table from a file of any kind that we take, and writes one."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.tables.delimited import read_csv
from lssfit.tables.options import Reading, ReadOptions
from lssfit.tables.records import read_json
from lssfit.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ReadOptions", "Reading", "read_file", "write_file"]


def read_file(
    content: bytes, options: ReadOptions | None = None, limits: Limits = DEFAULT_LIMITS
) -> tuple[Table, Reading]:
    if content.lstrip()[:1] == b"[":
        return read_json(content, limits), Reading(format="json")
    return read_csv(content, limits), Reading(format="csv")


def write_file(table: pd.DataFrame | pa.Table, format: Literal["csv", "parquet"]) -> bytes:
    """A data frame's index is not written."""
    arrow = table if isinstance(table, pa.Table) else pa.Table.from_pandas(table, preserve_index=False)
    file = io.BytesIO()
    if format == "parquet":
        pyarrow.parquet.write_table(arrow, file)
    else:
        names = _inert(pa.array(arrow.column_names, pa.string())).to_pylist()
        pyarrow.csv.write_csv(pa.table([_inert(column) for column in arrow.columns], names), file)
    return file.getvalue()


def _inert(cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    return pc.replace_substring_regex(cells, r"^(\s*[=+@-]|[\t\r])", r"'\1")
