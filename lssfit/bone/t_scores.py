"""T-scores, and the World Health Organization's three classes."""

from dataclasses import dataclass

import numpy as np

from lssfit.bone.reference import StoredReference
from lssfit.errors import DataError, listed, quoted
from lssfit.formula.codings import Levels
from lssfit.formula.rows import Rows
from lssfit.formula.syntax import Name
from lssfit.numerics.arrays import Floats, Indices
from lssfit.tables.table import Table

CATEGORIES = ("normal", "osteopenia", "osteoporosis")
# No bone is outside this range of a typical density, and other units differ by a factor of 10 at least.
_LOWEST_RATIO, _HIGHEST_RATIO = 0.125, 4.0


@dataclass(frozen=True)
class TScores:
    values: list[float | None]
    categories: list[str | None]
    errors: dict[int, DataError]


def categories(t: Floats) -> Indices:
    t = np.round(t, 9)  # So that rounding error does not move a score of exactly −1 or −2.5 down a class.
    return (t < -1).astype(np.intp) + (t < -2.5)


def check_densities(rows: Rows, column: str, typical: Floats | float) -> None:
    values = rows.numbers(Name(column).text)
    rows.reject(
        values <= 0,
        "not_positive",
        lambda row: f"has {values[row]:.10g} for {quoted(column)}, but a density is above 0.",
    )
    rows.reject(
        (values < _LOWEST_RATIO * typical) | (values > _HIGHEST_RATIO * typical),
        "other_units",
        lambda row: (
            f"has {values[row]:.10g} for {quoted(column)}, where {np.broadcast_to(typical, values.shape)[row]:.4g}"
            " is typical. It must be in other units, such as mg/cm² for g/cm², or a code for a missing value."
        ),
    )


class TScorer:
    def __init__(self, model: StoredReference) -> None:
        self.model, groups = model, model.groups
        self.columns = [model.spec.column, *model.spec.by]
        self._levels = [
            Levels(label=name, expression=Name(name).text, levels=list(dict.fromkeys(own.by[name] for own in groups)))
            for name in model.spec.by
        ]
        self._groups = {
            tuple(each.levels.index(own.by[each.label]) for each in self._levels): k for k, own in enumerate(groups)
        }
        self._means, self._sds = np.array(
            [*((own.reference.mean, own.reference.sd) for own in groups), (np.nan, np.nan)]
        ).T

    @np.errstate(all="ignore")
    def score(self, table: Table) -> TScores:
        rows, column = Rows(table), self.model.spec.column
        group = self._group_of(rows)
        check_densities(rows, column, self._means[group])
        t = (rows.numbers(Name(column).text) - self._means[group]) / self._sds[group]
        names = np.array([*CATEGORIES, None], dtype=object)[np.where(rows.usable, categories(t), -1)]
        return TScores(np.where(rows.usable, t, np.array(None)).tolist(), names.tolist(), rows.errors)

    def _group_of(self, rows: Rows) -> Indices:
        if not self._levels:
            return np.zeros(rows.count, dtype=np.intp)
        labels = [rows.labels(own.expression) for own in self._levels]
        for own, given in zip(self._levels, labels, strict=True):
            rows.require(own.label, given.missing)
        keys = zip(*(own.codes(rows).tolist() for own in self._levels), strict=True)
        group = np.array([self._groups.get(key, -1) for key in keys], dtype=np.intp)
        known = listed([quoted(", ".join(own.by.values())) for own in self.model.groups])

        def describe(row: int) -> str:
            given = (
                f"{quoted(own.levels[own.codes[row]])} for {quoted(name)}"
                for name, own in zip(self.columns[1:], labels, strict=True)
            )
            return f"has {' and '.join(given)}, a group that has no reference. There are {known}."

        rows.reject(group < 0, "unknown_group", describe)
        return group
