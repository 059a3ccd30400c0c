"""Splits rows by a column: into its levels, or into ranges that hold about equal numbers."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lssfit.errors import DataError, quoted
from lssfit.formula.codings import Levels
from lssfit.formula.rows import Rows
from lssfit.numerics.arrays import OUT_CODES, VECTOR, Codes, Floats, Indices, kernel
from lssfit.tables.table import Numeric, number_label

_PLACES = np.sort(np.arange(4096) * 0.6180339887498949 % 1)


@dataclass(frozen=True)
class Split:
    column: str
    codes: Codes  # −1 where the value is missing
    labels: list[str]

    def take(self, rows: Indices | slice) -> Split:
        return Split(self.column, self.codes[rows], self.labels)


def by_levels(rows: Rows, column: str) -> Split:
    present = Levels.of(rows, column)
    return Split(column, present.codes(rows), present.levels)


def split(rows: Rows, column: str, ranges: int, most_levels: int) -> Split:
    """A numeric column with no more values than `ranges` is split by value."""
    if isinstance(numeric := rows.table.columns[column], Numeric):
        return by_ranges(column, numeric.values, ranges)
    levels = by_levels(rows, column)
    if (used := len(levels.labels)) > most_levels:
        detail = f"{quoted(column)} has {used:,} levels, and the rows can be split into {most_levels} at most."
        raise DataError("too_many_levels", detail)
    return levels


def by_ranges(name: str, values: Floats, ranges: int) -> Split:
    some = np.sort(glance(values))
    some = some[np.isfinite(some)]
    if not some.size:
        raise DataError("no_rows", f"{quoted(name)} has no values in the rows that the model used.")
    last_of_value = np.flatnonzero(some[:-1] < some[1:])
    if last_of_value.size >= ranges:  # Each cut goes to the gap between values that is nearest to its quantile.
        wanted = np.arange(1, ranges) * (some.size / ranges) - 1
        last_of_value = np.unique(last_of_value[((last_of_value[:-1] + last_of_value[1:]) / 2).searchsorted(wanted)])
    cuts = [_round_between(some[k], some[k + 1]) for k in last_of_value.tolist()]
    codes = np.empty(values.size, dtype=np.int32)
    _count_cuts_below(values, np.array(cuts), codes)
    firsts = [0, *(last_of_value + 1).tolist()]
    if all(some[first] == some[last] for first, last in zip(firsts, [*last_of_value.tolist(), -1], strict=True)):
        wholly = some[firsts]
        if some.size == values.size or ((wholly[codes] == values) | (codes < 0)).all():
            return Split(name, codes, [number_label(value) for value in wholly.tolist()])
    texts = [number_label(cut) for cut in cuts]
    between = [f"{lower} to {upper}" for lower, upper in pairwise(texts)]
    return Split(name, codes, [f"up to {texts[0]}", *between, f"above {texts[-1]}"] if cuts else ["all"])


def glance(values: Floats) -> Floats:
    """All of a short column, or a sample of a long one that is in step with no pattern of its rows."""
    if values.size <= _PLACES.size:
        return values
    return values[(_PLACES * values.size).astype(np.intp)]


def _round_between(lower: float, upper: float) -> float:
    """The number with the fewest digits that parts the two, and from 3 digits up."""
    rounded = (float(f"{(lower + upper) / 2:.{digits}g}") for digits in range(3, 18))
    return next((own for own in rounded if lower <= own < upper), float(lower))


@kernel(VECTOR, VECTOR, OUT_CODES)
def _count_cuts_below(values: Floats, cuts: Floats, out: Codes) -> None:
    for start in range(0, out.size, 1024):
        own, codes = values[start:], out[start : start + 1024]
        for i in range(codes.size):
            codes[i] = 0 if own[i] == own[i] else -1
        for cut in cuts:
            for i in range(codes.size):
                codes[i] += own[i] > cut
