"""Reads one sheet of an xlsx workbook."""

import io
import re
import zipfile
import zlib
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from lssfit.errors import DataError, quoted, suggestion
from lssfit.limits import Limits
from lssfit.tables.grid import HEAD_LINES, Line, find_layout, table_of
from lssfit.tables.options import Reading, ReadOptions
from lssfit.tables.records import as_cells, as_text
from lssfit.tables.table import Table, check_cells, check_expansion, check_size

_FAR_PLACE = re.compile(rb""" r=["'](?:[A-Z]{2}|[A-Z]?\d{7})""")
_FILLED_PLACE = re.compile(rb""" r=["']([A-Z]+)(\d{1,18})["'][^>/]*>""")


def read_workbook(raw: bytes, options: ReadOptions, limits: Limits, most_bytes: int) -> tuple[Table, Reading]:
    try:
        _check_archive(raw, most_bytes)
        with CalamineWorkbook.from_filelike(io.BytesIO(raw)) as book:
            sheet = book.get_sheet_by_name(name := _sheet_name(book, options.sheet), load_merged_cells=False)
            check_size(limits, columns=sheet.width)
            check_cells(sheet.total_height, sheet.total_width, most_bytes)
            rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    except CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError:
        detail = "The file is a zip archive, but not an xlsx workbook, or it is damaged. Save it again, or as CSV."
        raise DataError("unreadable_table", detail) from None
    above = sheet.start[0] if sheet.start else 0
    if not (head := _head(rows, above, options)):
        raise DataError("empty_table", f"The sheet {quoted(name)} is empty. Give another as `sheet`.")
    layout = find_layout(head, options, limits)
    rows = rows[layout.data_line - above - 1 :]
    check_size(limits, rows=len(rows))
    cells = [as_cells(own, _shown(column)) for own, column in zip(layout.names, zip(*rows, strict=True), strict=True)]
    table, conventions = table_of(layout, cells, options)
    return table, Reading(
        **dict(conventions), format="xlsx", sheet=name, header_line=layout.header_line, data_line=layout.data_line
    )


def _check_archive(raw: bytes, most_bytes: int) -> None:
    """The reader takes room for every cell between the first and the last, and aborts if there is none."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_expansion(sum(member.file_size for member in archive.infolist()), most_bytes)
        for member in archive.infolist():
            with archive.open(member) as file:
                content = file.read(member.file_size + 1)  # Fails its checksum if the stated size is false.
            if b"sheetData" in content and _FAR_PLACE.search(content) and (places := _FILLED_PLACE.findall(content)):
                letters = max({own for own, _ in places}, key=lambda own: (len(own), own))[:8]
                columns = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters)))
                check_cells(max(int(row) for _, row in places), columns, most_bytes)


def _sheet_name(book: CalamineWorkbook, wanted: str | None) -> str:
    sheets = [own for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet]
    if not sheets:
        raise DataError("empty_table", "The workbook has no sheet of cells.")
    if wanted is None:
        return next((own for own in sheets if own.visible == SheetVisibleEnum.Visible), sheets[0]).name
    if wanted not in (names := [own.name for own in sheets]):
        raise DataError("unknown_sheet", f"The workbook has no sheet {quoted(wanted)}. {suggestion(wanted, names)}")
    return wanted


def _head(rows: list[list[Any]], above: int, options: ReadOptions) -> list[Line]:
    head, most = [], HEAD_LINES + max(options.header_line or 0, options.data_line or 0)
    for number, row in enumerate(rows, above + 1):
        if any(cells := [(as_text(cell) or "").strip() for cell in _shown(row)]):
            head.append(Line(number, cells))
        if len(head) == most:
            break
    return head


def _shown(cells: Any) -> Any:
    """An error such as #DIV/0! is its text, and so is not taken for an empty cell."""
    if CellError not in set(map(type, cells)):
        return cells
    return [cell.value if isinstance(cell, CellError) else cell for cell in cells]
