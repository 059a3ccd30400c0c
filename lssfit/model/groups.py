"""Rows that belong to one component together."""

from functools import partial

import numpy as np

from lssfit.errors import quoted
from lssfit.formula.layout import Layout
from lssfit.formula.rows import Rows
from lssfit.formula.syntax import Name
from lssfit.numerics.arrays import Codes, Mask
from lssfit.tables.table import Numeric


def group_codes(rows: Rows, column: str) -> Codes:
    """Numbered from 0, with none left out. A row with no value is a group of its own."""
    codes = rows.labels(Name(column).text).codes
    apart = np.where(codes < 0, codes.max(initial=0) + 1 + np.arange(codes.size), codes)
    return np.unique(apart, return_inverse=True)[1].astype(np.int32)


def check_constant_within(rows: Rows, groups: Codes, group: str, mixing: Layout, among: Mask | None = None) -> None:
    counted = np.arange(rows.count) if among is None else among.nonzero()[0]
    some_row = np.zeros(groups.max(initial=0) + 1, dtype=np.intp)
    some_row[groups[counted[::-1]]] = counted[::-1]
    for name in dict.fromkeys(name for coding in mixing.codings for name in coding.columns_used):
        column = rows.table.columns[name]
        values = column.values if isinstance(column, Numeric) else column.codes
        differing = groups[counted][(values != values[some_row[groups]])[counted]]
        rows.reject(np.isin(groups, differing), "varies_within_group", partial(_differs, group, name))


def _differs(group: str, column: str, _: int) -> str:
    return (
        f"is in a group of {quoted(group)} whose rows differ in {quoted(column)}. A group has one set of weights, so"
        " the columns of `mixing` must be the same in all its rows."
    )
