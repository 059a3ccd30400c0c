"""The rows that have given values in some columns."""

from collections.abc import Mapping

import numpy as np

from lssfit.errors import DataError, listed, quoted
from lssfit.formula.codings import Levels
from lssfit.formula.rows import Rows
from lssfit.formula.syntax import Name
from lssfit.numerics.arrays import Indices, Mask


def subsets(rows: Rows, by: list[str], most: int) -> list[tuple[dict[str, str], Indices | slice]]:
    """Each combination of values that occurs, in order, and its rows. No value may be missing."""
    if not by:
        return [({}, slice(None))]
    columns = [Levels.of(rows, name) for name in by]
    codes, combined = [own.codes(rows) for own in columns], np.zeros(rows.count, dtype=np.intp)
    for own, values in zip(columns, codes, strict=True):
        found, combined = np.unique(combined * len(own.levels) + values, return_inverse=True)
        if found.size > most:
            detail = f"{listed([quoted(name) for name in by])} make more than {most:,} groups, the limit."
            raise DataError("too_many_levels", detail)
    members = np.split(combined.argsort(kind="stable"), np.bincount(combined).cumsum()[:-1])
    return [
        ({each.label: each.levels[values[own[0]]] for each, values in zip(columns, codes, strict=True)}, own)
        for own in members
    ]


def described(values: Mapping[str, str]) -> str:
    """To follow a noun: " where 'sex' is 'f'"."""
    return f" where {' and '.join(f'{quoted(name)} is {quoted(value)}' for name, value in values.items())}" * bool(
        values
    )


def differing(rows: Rows, where: Mapping[str, str]) -> Mask:
    """The rows that have another value in one of the columns. A missing one is not another."""
    differs = np.zeros(rows.count, dtype=bool)
    for name, value in where.items():
        wanted = Levels(label=name, expression=Name(name).text, levels=[value])
        differs |= (wanted.codes(rows) < 0) & ~rows.labels(wanted.expression).missing
    return differs
