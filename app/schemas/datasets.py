"""What the service says about a stored table."""

import uuid
from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np

from lssfit.errors import Plain
from lssfit.tables.dates import date_label
from lssfit.tables.doubts import doubt
from lssfit.tables.options import Reading
from lssfit.tables.table import Column, ColumnType, Dates, Numeric, Table, Text

_LARGEST_TO_SUM = 1e290


class ColumnSummary(Plain):
    name: str
    type: ColumnType
    missing: int
    min: float | None = None
    max: float | None = None
    """For dates, this and `min` are days since 1970."""

    mean: float | None = None
    earliest: str | None = None
    latest: str | None = None
    whole: bool = False
    """Whether every value is a whole number."""

    levels: int | None = None
    """How many different values a text column has."""

    ordered: bool = False
    """Whether the file gave its levels an order, as a categorical column in Parquet does."""

    ambiguous: bool = False
    """Whether a cell like 1.234 in a text column may be above a thousand, and so cannot be scored."""

    doubt: str | None = None
    """Why a text column may have been meant as numbers or dates. A fit then needs `factor()` to use it."""

    @classmethod
    def of(cls, name: str, column: Column) -> ColumnSummary:
        missing = int(column.missing.sum())
        if isinstance(column, Text):
            return cls(
                name=name,
                type="text",
                missing=missing,
                levels=len(column.levels),
                ordered=column.ordered,
                ambiguous=column.ambiguous,
                doubt=None if column.ordered else doubt(name, column),
            )
        values = column.values[~column.missing] if missing else column.values
        if not (values.size and np.isfinite(ends := (values.min(), values.max())).all()):
            return cls(name=name, type=column.type, missing=missing)
        earliest, latest = map(date_label, ends) if isinstance(column, Dates) else (None, None)
        return cls(
            name=name,
            type=column.type,
            missing=missing,
            min=ends[0],
            max=ends[1],
            mean=values.mean() if max(-ends[0], ends[1]) < _LARGEST_TO_SUM else None,
            earliest=earliest,
            latest=latest,
            whole=all((part == np.floor(part)).all() for part in (values[:100], values)),
        )

    def restored(self, data: bytes, levels: Iterable[str] | None) -> Column:
        """From the stored form."""
        if levels is None:
            return (Dates if self.type == "date" else Numeric)(np.frombuffer(data, "<f8"))
        return Text(np.frombuffer(data, "<i4"), tuple(levels), self.ordered, self.ambiguous)


class Dataset(Plain):
    id: str
    rows: int
    columns: list[ColumnSummary]
    data_hash: str
    """A SHA-256 of the names and values as read, whatever kind of file they came in."""

    reading: Reading | None = None
    """How its file was read."""

    created_at: datetime

    @classmethod
    def of(cls, table: Table, reading: Reading | None = None) -> Dataset:
        """A new one."""
        return cls(
            id=uuid.uuid4().hex,
            rows=table.rows,
            columns=[ColumnSummary.of(name, column) for name, column in table.columns.items()],
            data_hash=table.digest(),
            reading=reading,
            created_at=datetime.now(UTC),
        )

    @property
    def types(self) -> dict[str, ColumnType]:
        return {column.name: column.type for column in self.columns}
