"""Reads Parquet. Its numbers and dates keep their types, and its text is read as any other."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from lssfit.errors import DataError, quoted
from lssfit.limits import Limits
from lssfit.tables.cells import Cells, arrow_days, typed_columns
from lssfit.tables.figures import floats
from lssfit.tables.frames import categorical
from lssfit.tables.options import Reading, ReadOptions
from lssfit.tables.table import Dates, Numeric, Table, check_cells, check_expansion, check_size, checked_names


def read_parquet(raw: bytes, options: ReadOptions, limits: Limits, most_bytes: int) -> tuple[Table, Reading]:
    try:
        file = pyarrow.parquet.ParquetFile(pa.py_buffer(raw))
        facts, schema = file.metadata, file.schema_arrow
        groups = [facts.row_group(k) for k in range(facts.num_row_groups)]
        rows = sum(group.num_rows for group in groups)
        check_size(limits, rows=rows, columns=len(schema))
        check_cells(rows, len(schema), most_bytes)
        check_expansion(sum(group.total_byte_size for group in groups), most_bytes)
        names = checked_names(schema.names)
        if not (rows and names):
            raise DataError("empty_table", "The file has no rows.")
        if nested := [own.name for own in schema if pa.types.is_nested(own.type)]:
            raise DataError("nested_value", f"Column {quoted(nested[0])} holds lists or objects. Flatten it.")
        # As dictionaries, so that a long text in every row is held once.
        arrow = pyarrow.parquet.ParquetFile(pa.py_buffer(raw), read_dictionary=schema.names).read()
        arrow.validate(full=True)
        from_r = b"r" in (schema.metadata or {})
        # Parquet gives back a categorical column of numbers as plain numbers, and pandas notes what it was.
        noted = (schema.pandas_metadata or {}).get("columns", ())
        factors = {own.get("field_name") for own in noted if own.get("pandas_type") == "categorical"}
        factors |= {own.name for own in schema if pa.types.is_dictionary(own.type) and (from_r or own.type.ordered)}
        cells = {
            name: _cells(column.combine_chunks(), given in factors)
            for name, given, column in zip(names, schema.names, arrow.columns, strict=True)
        }
    except pa.ArrowException, OSError, UnicodeDecodeError, json.JSONDecodeError:
        detail = "The Parquet file is damaged, or has a column that is not numbers, dates or text. Write it again."
        raise DataError("unreadable_table", detail) from None
    columns, conventions = typed_columns(cells, options)
    return Table(len(arrow), columns), Reading(**dict(conventions), format="parquet")


def _cells(column: pa.Array, is_factor: bool) -> Cells:
    kind = column.type
    if is_factor:
        if not pa.types.is_dictionary(kind):
            levels = column.drop_null().unique().sort()
            column = pa.DictionaryArray.from_arrays(pc.index_in(column, levels), levels)
        return categorical(column.dictionary.to_pylist(), pc.fill_null(column.indices.cast(pa.int32()), -1).to_numpy())
    if pa.types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(column.indices, column.dictionary.cast(pa.string()))
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return Dates(arrow_days(column))
    if pa.types.is_duration(kind):
        return Numeric(arrow_days(column))
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_null(kind):
        values = floats(column.cast(pa.float64(), safe=False))
        if not (pa.types.is_integer(kind) and (np.abs(values) >= 2**53).any()):
            return Numeric(values)
    if pa.types.is_decimal(kind) and kind.scale:
        return Numeric(floats(column.cast(pa.string())))
    return column.cast(pa.string())
