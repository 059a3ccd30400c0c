"""The rows that a fit uses, checked against the model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lssfit.errors import DataError, Notice, listed, quoted
from lssfit.families.binomial import Multinomial
from lssfit.families.links import IDENTITY
from lssfit.families.restricted import Truncated
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.observed import Observed
from lssfit.formula.codings import Levels
from lssfit.formula.rows import TRUE_AND_FALSE, Rows, TrainingRows
from lssfit.formula.syntax import Name
from lssfit.model.plan import Plan
from lssfit.model.response import Response
from lssfit.numerics.arrays import Floats, Mask
from lssfit.tables.doubts import doubt
from lssfit.tables.table import Numeric, Table, Text


@dataclass(frozen=True)
class Sample:
    rows: TrainingRows
    response: Response
    recorded: Floats
    observed: Observed
    weights: Floats | None
    dropped: int
    warnings: list[Notice]
    columns: list[str]  # in which a row needed values

    @cached_property
    def weights_are_counts(self) -> bool:
        return self.weights is not None and bool((self.weights == np.floor(self.weights)).all())

    @property
    def size(self) -> float:
        """BIC's n."""
        return float(self.weights.sum()) if self.weights is not None and self.weights_are_counts else self.rows.count

    @cached_property
    def dense(self) -> Mask:
        """The rows that count with a density, and not with a probability."""
        return self.observed.exact & ~self.response.family.support.has_mass(self.observed.y)

    def likelihood(self, *, centred: bool) -> Likelihood:
        """With `centred`, mu has an intercept. A response far from 0 then costs no digits, if mu is a pure location."""
        family, law, fixed = self.response.family, self.response.law, self.response.spec.fixed
        shiftable = family.law.shifts_with_mu and family.parameters["mu"].link is IDENTITY and "mu" not in fixed
        origin = float(self.observed.y.mean()) if centred and shiftable else 0.0
        ends = (law.ends[0] - origin, law.ends[1] - origin) if isinstance(law, Truncated) else None
        return Likelihood(family, self.observed.shifted(origin), self.weights, fixed, ends, origin)


@np.errstate(all="ignore")
def select_rows(plan: Plan, table: Table) -> Sample:
    """`table` needs only the plan's columns."""
    _check_types(plan, table)
    gaps = {name: missing for name in plan.columns if (missing := table.columns[name].missing).any()}
    incomplete = np.logical_or.reduce([np.zeros(table.rows, dtype=bool), *gaps.values()])
    counts = listed([f"{quoted(name)} in {missing.sum():,}" for name, missing in gaps.items()])
    warnings, unused = [], incomplete
    if gaps:
        message = f"{incomplete.sum():,} of {table.rows:,} rows were left out for missing values: {counts}."
        if plan.spec.censoring and plan.spec.censoring.upper in gaps:
            message += " An interval with no upper end needs Inf there, or a 1 in a `right` column."
        warnings.append(Notice(code="rows_dropped", message=message))
    if plan.spec.weights is not None:
        unused = incomplete | (_weights(plan.spec.weights, table) == 0)
    if unused.all():
        cause = f"Values are missing: {counts}." if gaps else "Every weight is 0."
        raise DataError("no_rows", f"None of the {table.rows:,} rows can be used. {cause}")

    rows = TrainingRows(table)
    if unused.any():
        kept = np.flatnonzero(~unused)
        rows = TrainingRows(Table(kept.size, {name: own.take(kept) for name, own in table.columns.items()}), kept)
        warnings += _emptied_levels(plan, table, unused)
    response = _with_classes(plan.response, rows)
    weights = None if plan.spec.weights is None else rows.numbers(Name(plan.spec.weights).text)
    return Sample(rows, response, *response.observe(rows), weights, int(unused.sum()), warnings, plan.columns)


def _with_classes(response: Response, rows: Rows) -> Response:
    law, node = response.family.law, response.node
    if not (
        isinstance(law, Multinomial) and isinstance(node, Name) and isinstance(rows.table.columns[node.name], Text)
    ):
        return response
    levels = Levels.present(rows, node.text)
    if len(levels) != law.classes:
        detail = (
            f"{response.family.name} takes {law.classes} classes, and {quoted(node.name)} has {len(levels)}:"
            f" {listed([quoted(level) for level in levels])}. There are MN3, MN4 and MN5, and BI for 0 and 1."
        )
        raise DataError("outside_support", detail)
    return replace(response, classes=Levels(label=node.name, expression=node.text, levels=levels))


def _check_types(plan: Plan, table: Table) -> None:
    for name in plan.numeric_columns:
        if isinstance(column := table.columns[name], Text):
            successes = plan.family.law.has_trials and plan.response.node == Name(name)
            if successes and set(column.levels) <= TRUE_AND_FALSE.keys():
                continue
            example = f", such as {quoted(column.levels[0])}" if column.levels else ""
            detail = doubt(name, column) or f"Column {quoted(name)} must hold numbers, but holds text{example}."
            raise DataError("not_a_number", detail)
    for name in plan.undeclared_factors:
        if isinstance(column := table.columns[name], Text) and not column.ordered and (reason := doubt(name, column)):
            raise DataError("doubtful_factor", f"{reason} If these are categories, write factor({Name(name).text}).")


def _weights(name: str, table: Table) -> Floats:
    column = table.columns[name]
    assert isinstance(column, Numeric)
    weights = column.values
    TrainingRows(table).reject(
        weights < 0,
        "negative_weight",
        lambda row: f"has {weights[row]:g} for the weight {quoted(name)}, which is negative.",
    )
    return weights


def _emptied_levels(plan: Plan, table: Table, unused: Mask) -> list[Notice]:
    warnings, everything = [], Rows(table)
    for variable in plan.variables:
        if variable.kind == "factor":
            column = everything.labels(variable.argument.text)
            emptied = np.setdiff1d(column.codes[unused & ~column.missing], column.codes[~unused])
            if emptied.size:
                levels = listed([quoted(column.levels[code]) for code in emptied])
                message = f"Levels of {quoted(variable.label)} that have no rows left were left out: {levels}."
                warnings.append(Notice(code="level_dropped", message=message))
    return warnings
