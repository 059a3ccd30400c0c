"""Reads CSV, with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import itertools
import re
from collections import Counter
from dataclasses import dataclass

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lssfit.errors import DataError, quoted
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.tables.cells import PLAIN_NUMBER, typed_column, uses_decimal_commas
from lssfit.tables.table import Table, check_size, checked_names

_SAMPLE_RECORDS = 60
_BLOCK_BYTES = 1 << 22
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe:?|gesamt:?|totaal:?", re.IGNORECASE)


@dataclass(frozen=True)
class _Header:
    delimiter: str
    names: list[str]
    end: int  # the position in the text at which the data start
    agreement: float  # the share of the first records that are as wide as the header


def read_csv(raw: bytes, limits: Limits = DEFAULT_LIMITS) -> Table:
    text = decode(raw)
    if not text or text.isspace():
        raise DataError("empty_table", "The file is empty. Send a header line and at least one row.")
    header = _find_header(text)
    check_size(limits, columns=len(header.names))
    names = checked_names(header.names)
    if all(PLAIN_NUMBER.fullmatch(name.strip()) for name in header.names):
        raise DataError("no_header", "The first line holds numbers, not column names. Add a header line.")
    cells = _read_cells(text[header.end :], header, limits)
    _refuse_total_row(cells)
    # Spreadsheets pad a table with columns that have neither a name nor a value.
    named = zip(header.names, names, cells, strict=True)
    columns = {name: column for given, name, column in named if given.strip() or _filled(column).true_count}
    comma_decimals = header.delimiter != "," and any(uses_decimal_commas(column) for column in columns.values())
    typed = {name: typed_column(column, comma_decimals=comma_decimals) for name, column in columns.items()}
    return Table(len(cells[0]), typed)


def decode(raw: bytes) -> str:
    match = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None or "\0" in (text := str(match)):
        detail = "The file holds NUL bytes, or is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        raise DataError("unreadable_table", detail)
    return text


def _find_header(text: str) -> _Header:
    candidates = [header for delimiter in "\t;|," if (header := _header_with(text, delimiter))]
    if not candidates:
        raise DataError("unreadable_table", "No header line was found. Check for a quotation mark that is not closed.")
    return max(candidates, key=lambda header: (len(header.names) > 1, round(header.agreement, 1)))


def _header_with(text: str, delimiter: str) -> _Header | None:
    source = io.StringIO(text[:_BLOCK_BYTES], newline="")
    reader = itertools.islice(csv.reader(source, delimiter=delimiter, skipinitialspace=True), _SAMPLE_RECORDS)
    try:
        records = [(record, source.tell()) for record in reader if any(cell.strip() for cell in record)]
    except csv.Error:
        return None
    if not records:
        return None
    widths = Counter(len(record) for record, _ in records)
    width = widths.most_common(1)[0][0]
    if width == 1 and len(records[0][0]) > 1:
        width = len(records[0][0])
    first = 0
    while width > 1 and first + 1 < len(records) and _is_title(records[first][0], records[first + 1][0], width):
        first += 1
    names, end = records[first]
    return _Header(delimiter, names, end, widths[len(names)] / len(records))


def _is_title(record: list[str], following: list[str], width: int) -> bool:
    """A lone cell above a line that holds no number, and so can be the header."""
    lone = sum(bool(cell.strip()) for cell in record) == 1 and (width > 2 or bool(record[0].strip()))
    return lone and not any(PLAIN_NUMBER.fullmatch(cell.strip()) for cell in following)


def _read_cells(body: str, header: _Header, limits: Limits) -> list[pa.Array]:
    ragged: list[pyarrow.csv.InvalidRow] = []
    blank = 0

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        nonlocal blank
        if not row.text.replace(header.delimiter, "").strip():
            blank += 1
            return "skip"
        ragged.append(row)
        return "error"

    if not body or body.isspace():
        raise _no_rows()
    positions = [str(position) for position in range(len(header.names))]
    batches, rows = [], 0
    try:
        reader = pyarrow.csv.open_csv(
            pa.py_buffer(body.encode()),
            pyarrow.csv.ReadOptions(column_names=positions, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter, newlines_in_values=True, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.string()), check_utf8=False),
        )
        for batch in reader:
            batches.append(_without_blank_rows(batch))
            rows += len(batches[-1])
            check_size(limits, rows=rows)
    except pa.ArrowInvalid:
        if not ragged:
            raise DataError(
                "unreadable_table", "A row is over 4 MB long. Check for an unclosed quotation mark."
            ) from None
        row = ragged[0]
        raise DataError(
            "ragged_row",
            f"Row {row.number - blank} is {row.actual_columns} wide, but the header is {row.expected_columns}."
            f" Quote cells that hold {quoted(header.delimiter)}, and remove notes above and below the table.",
        ) from None
    if not rows:
        raise _no_rows()
    cells = [column.combine_chunks() for column in pa.Table.from_batches(batches).columns]
    if '"' in body and any(pc.any(pc.match_substring_regex(column, "[\r\n]")).as_py() for column in cells):
        _check_quotes(body, header.delimiter)
    return cells


def _check_quotes(body: str, delimiter: str) -> None:
    """A cell with a line break may be a stray quotation mark that took the rows below for text, which Arrow allows."""
    rows = 0
    try:
        for record in csv.reader(io.StringIO(body, newline=""), delimiter=delimiter, strict=True):
            rows += bool(record)
    except csv.Error:
        raise DataError("unreadable_table", f"Row {rows + 1} opens a quotation mark that is not closed.") from None


def _refuse_total_row(cells: list[pa.Array]) -> None:
    for column in cells:
        last = column[-1].as_py()
        if _TOTAL.fullmatch(last.strip()) and pc.index(column, last).as_py() == len(column) - 1 > 0:
            detail = f"Row {len(column)}, the last, is marked {quoted(last)}, and would be fitted as data. Remove it."
            raise DataError("total_row", detail)


def _filled(cells: pa.Array) -> pa.Array:
    return pc.not_equal(pc.utf8_trim_whitespace(cells), "")


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    filled = _filled(batch.column(0))
    for column in batch.columns[1:]:
        if filled.false_count:
            filled = pc.or_(filled, _filled(column))
    return batch.filter(filled) if filled.false_count else batch


def _no_rows() -> DataError:
    return DataError("empty_table", "The file has a header line but no rows.")
