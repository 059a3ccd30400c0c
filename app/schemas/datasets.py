"""What the service says about a stored table."""

from datetime import datetime

import numpy as np

from lssfit.errors import Plain
from lssfit.tables.doubts import doubt
from lssfit.tables.table import Column, ColumnType, Text


class ColumnSummary(Plain):
    name: str
    type: ColumnType
    missing: int
    min: float | None = None
    max: float | None = None
    whole: bool = False
    """Whether every value is a whole number."""

    levels: int | None = None
    """How many different values a text column has."""

    doubt: str | None = None
    """Why a text column may have been meant as numbers or dates. A fit then needs `factor()` to use it."""

    @classmethod
    def of(cls, name: str, column: Column) -> "ColumnSummary":
        missing = int(column.missing.sum())
        if isinstance(column, Text):
            return cls(name=name, type="text", missing=missing, levels=len(column.levels), doubt=doubt(name, column))
        values = column.values[~column.missing] if missing else column.values
        if not (values.size and np.isfinite(values).all()):
            return cls(name=name, type="numeric", missing=missing)
        whole = bool((values == np.floor(values)).all())
        return cls(name=name, type="numeric", missing=missing, min=values.min(), max=values.max(), whole=whole)


class Dataset(Plain):
    id: str
    rows: int
    columns: list[ColumnSummary]
    data_hash: str
    """A SHA-256 of the names and values as read, whatever kind of file they came in."""

    created_at: datetime

    @property
    def types(self) -> dict[str, ColumnType]:
        return {column.name: column.type for column in self.columns}
