"""What a user may say about a file, and what the reader says about it."""

from typing import Literal

from pydantic import Field

from lssfit.errors import Plain

Format = Literal["csv", "xlsx", "parquet", "json", "jsonl"]


class ReadOptions(Plain):
    """Each is needed only where the file itself leaves a doubt."""

    sheet: str | None = Field(default=None, max_length=100)
    """The name of the workbook's sheet. Left out: the first."""

    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, which settles whether 1,234 is above a thousand or below two."""

    date_order: Literal["dmy", "mdy"] | None = None
    """Whether the day or the month comes first, which settles 03/04/2020."""

    encoding: str | None = Field(default=None, max_length=40)
    """The text's encoding, such as cp1250. Left out: UTF-8, UTF-16 or Windows-1252."""

    header_line: int | None = Field(default=None, ge=1, le=1000)
    """The line, or the sheet's row, that holds the column names, from 1."""

    data_line: int | None = Field(default=None, ge=2, le=1001)
    """The line, or the sheet's row, on which the data start. Any between the names and this are ignored."""


class Conventions(Plain):
    decimal: Literal["point", "comma"] | None = None
    """Null if no text shows one, or if the columns differ."""

    date_order: Literal["dmy", "mdy"] | None = None
    """Null if no date depends on it, or if the columns differ."""

    percent_columns: list[str] = Field(default_factory=list)
    """Those whose percent signs were dropped: 45% is 45."""


class Reading(Conventions):
    """How a file was read. What does not apply to its format is null."""

    format: Format
    gzip: bool = False
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    data_line: int | None = None
    """Every line above this, but for `header_line`, was ignored."""
