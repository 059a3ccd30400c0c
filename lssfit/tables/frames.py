"""Reads pandas data frames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from lssfit.errors import DataError
from lssfit.tables.cells import Cells, arrow_days, typed_columns
from lssfit.tables.options import ReadOptions
from lssfit.tables.records import as_cells, scoring_column
from lssfit.tables.table import Dates, Numeric, Table, Text, checked_names, number_label

if TYPE_CHECKING:
    import pandas as pd


def frame_names(frame: pd.DataFrame) -> list[str]:
    return checked_names([str(label) for label in frame.columns])


def from_frame(frame: pd.DataFrame, names: Iterable[str] | None = None) -> Table:
    """A table to fit to, of the named columns or of all. A categorical column keeps the order of its categories."""
    if frame.empty:
        raise DataError("empty_table", "The data frame has no rows or no columns.")
    columns: dict[str, Cells] = {}
    for name, series in _named(frame, names).items():
        if series.dtype.name == "category":
            columns[name] = categorical(series.cat.categories.tolist(), series.cat.codes.to_numpy(np.int32))
        else:
            columns[name] = _numeric(series) or as_cells(name, _cells(series))
    return Table(len(frame), typed_columns(columns, ReadOptions())[0])


def frame_to_score(frame: pd.DataFrame, names: Iterable[str]) -> Table:
    present = _named(frame, names)
    columns = {name: _numeric(series) or scoring_column(_cells(series)) for name, series in present.items()}
    return Table(len(frame), columns).with_only(names)


def _named(frame: pd.DataFrame, names: Iterable[str] | None) -> dict[str, pd.Series]:
    wanted = None if names is None else set(names)
    places = {i: name for i, name in enumerate(frame_names(frame)) if wanted is None or name in wanted}
    chosen = frame if len(places) == frame.shape[1] else frame.take(list(places), axis=1)
    return dict(zip(places.values(), (series for _, series in chosen.items()), strict=True))


def _numeric(series: pd.Series) -> Numeric | None:
    if series.dtype.kind in "Mm":
        return (Dates if series.dtype.kind == "M" else Numeric)(arrow_days(pa.array(series)))
    if series.dtype.kind not in "fiu":
        return None
    values = np.ascontiguousarray(series.to_numpy(dtype=float, na_value=np.nan))
    return None if series.dtype.kind != "f" and (np.abs(values) >= 2**53).any() else Numeric(values)


def _cells(series: pd.Series) -> list[Any]:
    return series.astype(object).where(series.notna(), None).tolist()


def categorical(categories: list[Any], codes: np.ndarray) -> Text:
    labels = scoring_column(categories)
    if isinstance(labels, Numeric):
        return Text(codes, tuple(map(number_label, labels.values.tolist())), ordered=True)
    return Text(np.append(labels.codes, np.int32(-1))[codes], labels.levels, ordered=True)
