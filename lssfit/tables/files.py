"""Reads a table from a file of any kind that we take, and writes one."""

import gzip
import io
import re
import zlib

from lssfit.errors import DataError
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.tables.delimited import read_csv
from lssfit.tables.options import Reading, ReadOptions
from lssfit.tables.parquet import read_parquet
from lssfit.tables.records import read_json
from lssfit.tables.table import Table, check_expansion
from lssfit.tables.workbooks import read_workbook
from lssfit.tables.writing import write_file

__all__ = ["ReadOptions", "Reading", "is_compressed", "read_file", "write_file"]


MOST_BYTES = 1 << 30
_GZIP, _ZIP, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15"
_JSON = re.compile(r"\s*(\[\s*[\[{\]]|\{\s*[\"}])")


def read_file(
    content: bytes,
    options: ReadOptions | None = None,
    limits: Limits = DEFAULT_LIMITS,
    *,
    most_bytes: int = MOST_BYTES,
    is_json: bool = False,
) -> tuple[Table, Reading]:
    """The content shows the format, unless it `is_json`. `most_bytes` is what a compressed file may expand to."""
    options = options or ReadOptions()
    if zipped := content.startswith(_GZIP):
        content = _unzipped(content, most_bytes)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        detail = "The workbook is an old xls file, or has a password. Save it as xlsx with none, or as CSV."
        raise DataError("unreadable_table", detail)
    if content.startswith(_ZIP):
        table, reading = read_workbook(content, options, limits, most_bytes)
    elif content.startswith(_PARQUET):
        table, reading = read_parquet(content, options, limits, most_bytes)
    elif is_json or _JSON.match(content[:1000].replace(b"\0", b"").decode("ascii", "ignore")):
        table, reading = read_json(content, options, limits)
    else:
        table, reading = read_csv(content, options, limits)
    for option in ("sheet", "header_line", "data_line"):
        if getattr(options, option) is not None and getattr(reading, option) is None:
            raise DataError("invalid_request", f"`{option}` does not apply to this file, which is {reading.format}.")
    return table, reading.model_copy(update={"gzip": zipped})


def is_compressed(content: bytes) -> bool:
    """Whether its size says nothing of the work of reading it."""
    return content.startswith((_GZIP, _ZIP, _PARQUET))


def _unzipped(content: bytes, most_bytes: int) -> bytes:
    parts, size = [], 0
    try:
        with gzip.open(io.BytesIO(content)) as file:
            while part := file.read(1 << 22):
                check_expansion(size := size + len(part), most_bytes)
                parts.append(part)
    except OSError, EOFError, zlib.error:
        raise DataError("unreadable_table", "The gzip file is damaged or cut short. Send it again.") from None
    return b"".join(parts)
