"""Divides rows into folds."""

from dataclasses import dataclass

import numpy as np

from lssfit.diagnostics.splits import by_levels
from lssfit.errors import DataError, quoted
from lssfit.formula.rows import Rows
from lssfit.model.groups import group_codes
from lssfit.numerics.arrays import Codes, Indices
from lssfit.studies.validation.spec import MOST_FOLDS, ValidationSpec

_USUAL_FOLDS = 10


@dataclass(frozen=True)
class Fold:
    repeat: int
    name: str
    assignment: Indices | Codes  # each row's fold, in this repeat
    number: int


def deal(groups: Codes, count: int, rng: np.random.Generator) -> Indices:
    """Each row's fold. The groups are dealt like cards, the largest first and to and fro, so the folds are even."""
    sizes = np.bincount(groups)
    order = rng.permutation(sizes.size)
    # Sizes count only roughly, or repeats would have little left to vary.
    order = order[np.argsort(-np.floor(np.log2(np.maximum(sizes[order], 1))), kind="stable")]
    turn, folds = np.arange(sizes.size) % (2 * count), np.empty(sizes.size, dtype=np.intp)
    folds[order] = np.minimum(turn, 2 * count - 1 - turn)
    return folds[groups]


def groups_of(spec: ValidationSpec, rows: Rows) -> Codes:
    return np.arange(rows.count, dtype=np.int32) if spec.group is None else group_codes(rows, spec.group)


def make_folds(spec: ValidationSpec, rows: Rows) -> list[Fold]:
    groups = groups_of(spec, rows)
    if isinstance(spec.folds, str):
        given = by_levels(rows, spec.folds)
        if not 2 <= len(given.labels) <= MOST_FOLDS:
            detail = f"{quoted(spec.folds)} has {len(given.labels):,} values, not from 2 to {MOST_FOLDS:,}."
            raise DataError("invalid_folds", detail)
        of_group = np.empty(groups.max() + 1, dtype=np.int32)
        of_group[groups] = given.codes
        rows.reject(
            of_group[groups] != given.codes,
            "invalid_folds",
            lambda _: f"is in a group of {quoted(str(spec.group))} that is in several folds. Give a count as `folds`.",
        )
        return [Fold(1, name, given.codes, number) for number, name in enumerate(given.labels)]
    if (count := spec.folds or _USUAL_FOLDS) > groups.max() + 1:
        units = "rows" if spec.group is None else f"groups of {quoted(spec.group)}"
        raise DataError("invalid_folds", f"There are {groups.max() + 1:,} {units}, too few for {count:,} folds.")
    dealt = [deal(groups, count, np.random.default_rng([spec.seed, repeat])) for repeat in range(spec.repeats)]
    return [
        Fold(repeat, str(number + 1), own, number) for repeat, own in enumerate(dealt, 1) for number in range(count)
    ]
