"""The rows that a fit uses, checked against the model."""

import json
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
from lssfit.formula.syntax import Name, column_names
from lssfit.model.plan import Plan
from lssfit.model.response import Response
from lssfit.model.subsets import described, differing
from lssfit.numerics.arrays import Floats, Indices, Mask
from lssfit.tables.doubts import doubt, twin_levels
from lssfit.tables.figures import BOUNDED, PLAIN_NUMBER
from lssfit.tables.table import Column, Numeric, Table, Text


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

    @property
    def dates(self) -> list[str]:
        return [name for name in self.columns if self.rows.table.columns[name].type == "date"]

    @cached_property
    def dense(self) -> Mask:
        """The rows that count with a density, and not with a probability."""
        return self.observed.exact & ~self.response.family.support.has_mass(self.observed.y)

    def take(self, rows: Indices) -> Sample:
        some = TrainingRows(self.rows.table.take(rows), self.rows.numbering[rows] - 1)
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, rows=some, recorded=self.recorded[rows], observed=self.observed[rows], weights=weights)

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
    rows, warnings, dropped = usable_rows(plan, table)
    response = _with_classes(plan.response, rows)
    weights = None if plan.spec.weights is None else rows.numbers(Name(plan.spec.weights).text)
    return Sample(rows, response, *response.observe(rows), weights, dropped, warnings, plan.columns)


def usable_rows(plan: Plan, table: Table) -> tuple[TrainingRows, list[Notice], int]:
    """The last is how many of the wanted rows were left out."""
    wanted = ~differing(Rows(table), plan.spec.where) if plan.spec.where else np.full(table.rows, True)
    if not wanted.any():
        raise DataError("no_rows", f"There is no row{described(plan.spec.where)}.")
    weighted = wanted if plan.spec.weights is None else wanted & (_weights(plan.spec.weights, table) != 0)
    rows, warnings = complete_rows(table, plan.columns, wanted, weighted)
    if warnings and plan.spec.censoring and (upper := plan.spec.censoring.upper) and table.columns[upper].missing.any():
        advice = "An interval with no upper end needs Inf there, or a 1 in a `right` column."
        warnings = [Notice(code=own.code, message=f"{own.message} {advice}") for own in warnings]
    if dropped := int(wanted.sum()) - rows.count:
        warnings += _emptied_levels(plan, table, wanted, rows.numbering - 1)
    return rows, warnings, dropped


def complete_rows(
    table: Table, columns: list[str], wanted: Mask | bool = True, weighted: Mask | bool = True
) -> tuple[TrainingRows, list[Notice]]:
    """Those that are wanted, have weight, and have a value in each of the columns."""
    gaps = {name: missing for name in columns if (missing := table.columns[name].missing & wanted).any()}
    incomplete = np.logical_or.reduce([np.zeros(table.rows, dtype=bool), *gaps.values()])
    counts = listed([f"{quoted(name)} in {missing.sum():,}" for name, missing in gaps.items()])
    used, total = ~incomplete & wanted & weighted, np.count_nonzero(np.broadcast_to(wanted, table.rows))
    if not used.any():
        cause = f"Values are missing: {counts}." if gaps else "Every weight is 0."
        raise DataError("no_rows", f"None of the {total:,} rows can be used. {cause}")
    if used.all():
        return TrainingRows(table), []
    kept, message = (
        np.flatnonzero(used),
        f"{incomplete.sum():,} of {total:,} rows were left out for missing values: {counts}.",
    )
    rows = TrainingRows(table.take(kept), kept)
    return rows, [Notice(code="rows_dropped", message=message)] if gaps else []


def check_numeric(name: str, column: Column, advice: str = "") -> None:
    if isinstance(column, Text):
        example = f", such as {quoted(column.levels[0])}" if column.levels else ""
        reason = doubt(name, column) or f"Column {quoted(name)} must hold numbers, but holds text{example}."
        raise DataError("not_a_number", reason + advice)


def _censoring_advice(name: str, column: Text) -> str:
    signs = {bound["sign"][0] for level in column.levels if (bound := BOUNDED.fullmatch(level))}
    sides = {side: name for side, own in (("left", "<≤"), ("right", ">≥")) if signs & set(own)}
    return (
        f" To fit the bounds as censored, give `censoring` as {json.dumps(sides, ensure_ascii=False)}." if sides else ""
    )


def _check_bounds(name: str, column: Text) -> None:
    """Besides its bounds, the column must hold numbers."""
    numbers = tuple(bound["number"] if (bound := BOUNDED.fullmatch(level)) else level for level in column.levels)
    if column.ambiguous or not all(map(PLAIN_NUMBER.fullmatch, numbers)):
        check_numeric(name, replace(column, levels=numbers))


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
    response = column_names(plan.response.node)
    for name in plan.numeric_columns:
        if isinstance(column := table.columns[name], Text):
            successes = plan.family.law.has_trials and plan.response.node == Name(name)
            if not (successes and set(column.levels) <= TRUE_AND_FALSE.keys()):
                check_numeric(name, column, _censoring_advice(name, column) if name in response else "")
    for name in plan.response.bounds.values():
        if isinstance(column := table.columns[name], Text):
            _check_bounds(name, column)
    for variable in plan.variables:
        if variable.kind == "random" and isinstance(node := variable.argument, Name):
            groups = table.columns[node.name]
            if isinstance(groups, Text) and not groups.ordered and (reason := twin_levels(node.name, groups.levels)):
                raise DataError("doubtful_factor", f"{reason} Make them the same, or plainly different.")
    for name in plan.undeclared_factors:
        if isinstance(column := table.columns[name], Text) and not column.ordered and (reason := doubt(name, column)):
            raise DataError("doubtful_factor", f"{reason} If these are categories, write factor({Name(name).text}).")


def _weights(name: str, table: Table) -> Floats:
    check_numeric(name, column := table.columns[name])
    assert isinstance(column, Numeric)
    weights = column.values
    TrainingRows(table).reject(
        weights < 0,
        "negative_weight",
        lambda row: f"has {weights[row]:g} for the weight {quoted(name)}, which is negative.",
    )
    return weights


def _emptied_levels(plan: Plan, table: Table, wanted: Mask, used: Indices) -> list[Notice]:
    warnings, everything = [], Rows(table)
    for variable in plan.variables:
        if variable.kind == "factor":
            column = everything.labels(variable.argument.text)
            emptied = np.setdiff1d(column.codes[wanted & ~column.missing], column.codes[used])
            if emptied.size:
                levels = listed([quoted(column.levels[code]) for code in emptied])
                message = f"Levels of {quoted(variable.label)} that have no rows left were left out: {levels}."
                warnings.append(Notice(code="level_dropped", message=message))
    return warnings
