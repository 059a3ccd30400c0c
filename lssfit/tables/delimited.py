"""Reads CSV, with commas, semicolons, tabs or bars between the cells."""

import csv
import functools
import io
import itertools
import re
from collections import Counter

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lssfit.errors import DataError, quoted
from lssfit.limits import Limits
from lssfit.tables.grid import HEAD_LINES, Line, find_layout, no_rows, table_of
from lssfit.tables.options import Reading, ReadOptions
from lssfit.tables.table import Table, check_size

_BLOCK_BYTES = 1 << 22


def read_csv(raw: bytes, options: ReadOptions, limits: Limits) -> tuple[Table, Reading]:
    text, encoding = as_utf8(raw, options.encoding)
    if re.fullmatch(rb"[\s,;|]*", text):
        raise DataError("empty_table", "The file is empty. Send a header line and at least one row.")
    delimiter, head, starts = _head(text, options)
    layout = find_layout(head, options, limits)
    start = starts[layout.data_line]
    cells = _read_cells(text, start, delimiter, len(layout.names), limits)
    table, conventions = table_of(layout, cells, options, semicolons=delimiter == ";")
    return table, Reading(
        **dict(conventions),
        format="csv",
        encoding=encoding,
        delimiter=delimiter,
        header_line=layout.header_line,
        data_line=layout.data_line,
    )


def as_utf8(raw: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """The text, and the encoding that it was in."""
    if encoding:
        try:
            text = raw.decode(encoding).removeprefix("\ufeff").encode()
        except LookupError, ValueError:
            detail = f"The file cannot be read as {quoted(encoding)}. Check `encoding`; an example is cp1250."
            raise DataError("unreadable_table", detail) from None
    elif raw.isascii():
        text, encoding = raw, "utf-8"
    else:
        match = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
        text, encoding = (str(match).encode(), match.encoding.replace("_", "-")) if match else (b"\0", "")
    if b"\0" in text:
        detail = (
            "The file holds NUL bytes, or is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8, or"
            " give `encoding`."
        )
        raise DataError("unreadable_table", detail)
    return text, encoding


def decode(raw: bytes) -> str:
    return as_utf8(raw)[0].decode()


def _head(text: bytes, options: ReadOptions) -> tuple[str, list[Line], dict[int, int]]:
    """The delimiter, the first records, and by line the position in the text at which each starts."""
    first = max(options.header_line or 1, options.data_line or 1) - 1
    lines = list(itertools.islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), first + 4 * HEAD_LINES))
    candidates = {delimiter: own for delimiter in "\t;|," if (own := _records(lines, delimiter, first + HEAD_LINES))}
    if not candidates:
        raise DataError("unreadable_table", "No header line was found. Check for a quotation mark that is not closed.")

    def merit(delimiter: str) -> tuple[bool, float]:
        records = [own for own in candidates[delimiter] if own.number >= (options.header_line or 1)]
        widths = [len(own.cells) for own in records] or [0]
        width, count = Counter(widths).most_common(1)[0]
        if width == 1 and widths[0] > 1:
            width, count = widths[0], widths.count(widths[0])
        # One column of decimal commas splits in two, all but its name.
        named = width > 1 and not records[widths.index(width)].all_numbers
        return named or (width > 1 and widths[0] > 1), round(count / len(widths), 1)

    delimiter = max(candidates, key=merit)
    starts = itertools.accumulate((len(line.encode()) for line in lines), initial=0)
    return delimiter, candidates[delimiter], dict(enumerate(starts, 1))


def _records(lines: list[str], delimiter: str, most: int) -> list[Line]:
    reader, records, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                records.append(Line(number, [cell.strip() for cell in cells]))
            if len(records) == most:
                break
            number = reader.line_num + 1
    except csv.Error:
        return []
    return records


def _read_cells(text: bytes, start: int, delimiter: str, width: int, limits: Limits) -> list[pa.ChunkedArray]:
    ragged: list[pyarrow.csv.InvalidRow] = []
    blank = 0

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        nonlocal blank
        if not row.text.replace(delimiter, "").strip():
            blank += 1
            return "skip"
        ragged.append(row)
        return "error"

    positions, quotes = [str(position) for position in range(width)], text.find(b'"', start) >= 0
    batches, rows = [], 0
    try:
        reader = pyarrow.csv.open_csv(
            pa.py_buffer(text)[start:],
            pyarrow.csv.ReadOptions(column_names=positions, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quotes, invalid_row_handler=on_ragged),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(positions, pa.string()),
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        for batch in reader:
            if batch.column(0).null_count:  # Rows of bare separators do not count.
                batch = batch.filter(functools.reduce(pc.or_, map(pc.is_valid, batch.columns)))  # noqa: PLW2901
            batches.append(batch)
            check_size(limits, rows=(rows := rows + len(batch)))
    except pa.ArrowInvalid:
        if not ragged:
            raise DataError(
                "unreadable_table", "A row is over 4 MB long. Check for an unclosed quotation mark."
            ) from None
        row = ragged[0]
        raise DataError(
            "ragged_row",
            f"Row {row.number - blank} is {row.actual_columns} wide, but the header is {row.expected_columns}."
            f" Quote cells that hold {quoted(delimiter)}, and remove notes above and below the table.",
        ) from None
    if not rows:
        raise no_rows()
    cells = pa.Table.from_batches(batches).columns
    if quotes and any(_has_line_break(chunk) for column in cells for chunk in column.chunks):
        _check_quotes(text[start:], delimiter)
    return cells


def _has_line_break(cells: pa.Array) -> bool:
    joined = cells.buffers()[2].to_pybytes()
    return b"\n" in joined or b"\r" in joined


def _check_quotes(body: bytes, delimiter: str) -> None:
    """A cell with a line break may be a stray quotation mark that took the rows below for text, which Arrow allows."""
    rows = 0
    try:
        for record in csv.reader(io.StringIO(body.decode(), newline=""), delimiter=delimiter, strict=True):
            rows += bool(record)
    except csv.Error:
        raise DataError("unreadable_table", f"Row {rows + 1} opens a quotation mark that is not closed.") from None
