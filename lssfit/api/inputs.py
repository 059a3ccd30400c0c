"""Reads what a Python caller passes."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel, ValidationError

from lssfit.errors import SpecError
from lssfit.numerics.arrays import Indices
from lssfit.tables.files import read_file
from lssfit.tables.frames import frame_names, frame_to_score, from_frame
from lssfit.tables.records import Records, from_records, rows_to_score
from lssfit.tables.table import ColumnType, Table

if TYPE_CHECKING:
    import pandas as pd

type Data = pd.DataFrame | Records | Table | str | PathLike[str]
Types = dict[str, ColumnType]


def validated[Spec: BaseModel](kind: type[Spec], **given: object) -> Spec:
    try:
        return kind.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        field, message = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        detail = f"`{field}`: {message}." if field else f"{message[0].upper()}{message[1:]}."
        raise SpecError("invalid_request", detail) from None


def read_table(data: Data, used: Callable[[Types], list[str]]) -> tuple[Table, Types]:
    if isinstance(data, str | PathLike | Table):
        table = _opened(data)
        return table, table.types
    if isinstance(data, Sequence):
        table = from_records(cast("Records", data))
        return table, table.types
    # Only the columns in use are converted, and which they are does not depend on their types.
    types: Types = dict.fromkeys(frame_names(data), "numeric")
    table = from_frame(data, used(types))
    return table, types | table.types


def read_rows(rows: Data, columns: list[str]) -> tuple[Table, Any]:
    """Rows to score, and any index that they have."""
    if isinstance(rows, str | PathLike | Table):
        return _opened(rows).with_only(columns), None
    if isinstance(rows, Sequence):
        return rows_to_score(cast("Records", rows), columns), None
    return frame_to_score(rows, columns), rows.index


def row_labels(data: Data, positions: Indices) -> Any:
    """A data frame's own labels for these rows, and otherwise the positions."""
    return positions if isinstance(data, str | PathLike | Table | Sequence) else data.index[positions]


def _opened(data: str | PathLike[str] | Table) -> Table:
    return data if isinstance(data, Table) else read_file(Path(data).read_bytes())[0]
