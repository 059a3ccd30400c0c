"""A centile chart from a response and an age alone: the power of age and the family are chosen by GAIC."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import Field, FiniteFloat

from lssfit.diagnostics.checking import checked, coverage
from lssfit.diagnostics.residuals import Residuals
from lssfit.errors import DataError, LssfitError, Notice, Plain, SpecError, quoted
from lssfit.formula.syntax import Name
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.centile_table import USUAL_CENTILES, Centiles, CentileTable, TableSpec, centile_table
from lssfit.model.checks import Coverage
from lssfit.model.fitted import Fitted
from lssfit.model.plan import Plan, plan
from lssfit.model.predict import Scorer
from lssfit.model.sample import complete_rows, select_rows
from lssfit.model.spec import ModelSpec
from lssfit.model.stored import StoredModel
from lssfit.model.subsets import described, subsets
from lssfit.progress import Report, part_of, unreported
from lssfit.studies.family_search import fit_each
from lssfit.tables.table import ColumnType, Table

FAMILIES = ("BCCGo", "BCPEo", "BCTo")
FITS = 11  # for each group
_POWERS = (1.0, 0.75, 0.5, 0.25, 0.0, 1.5)  # 0 stands for the logarithm
_MOST_GROUPS, _FEWEST_ROWS, _FEWEST_AGES = 20, 50, 5
_ROWS_FOR_SMOOTH_SHAPES = 300


class ChartSpec(Plain):
    response: str
    age: str
    by: list[str] = Field(default_factory=list, max_length=5)
    """Columns such as sex. Each combination of their values gets a model of its own."""

    centiles: Centiles = Field(default_factory=lambda: list(USUAL_CENTILES))
    step: FiniteFloat | None = Field(default=None, gt=0)
    """Of age, in the table."""

    penalty: FiniteFloat = Field(default=2, ge=0, le=1e9)
    """The choice is by deviance + penalty × df. A power other than 1 counts as one df."""

    @property
    def columns(self) -> list[str]:
        return [self.response, self.age, *self.by]


class Tried(Plain):
    family: str
    power: float
    """Of age; 0 stands for its logarithm."""

    smooth_shapes: bool
    """Whether nu and tau change with age, as mu and sigma do."""

    gaic: float | None = None
    """Null if the fit failed."""


@dataclass(frozen=True)
class Charted:
    by: dict[str, str]
    tried: list[Tried]  # the best first
    model: StoredModel
    table: CentileTable
    coverage: list[Coverage]


def plan_choice(
    spec: ChartSpec, choice: Tried, by: dict[str, str], types: Mapping[str, ColumnType], limits: Limits
) -> Plan:
    age = Name(spec.age).text
    term = f"pb({age if choice.power == 1 else f'I({age}^{choice.power:g})' if choice.power else f'log({age})'})"
    shapes = ("nu", "tau")[: 1 + (choice.family != "BCCGo")] if choice.smooth_shapes else ()
    formulas = {"mu": f"{Name(spec.response).text} ~ {term}"} | dict.fromkeys(("sigma", *shapes), f"~ {term}")
    return plan(ModelSpec(family=choice.family, formulas=formulas, where=by), types, limits)


def usual_plan(spec: ChartSpec, types: Mapping[str, ColumnType], limits: Limits = DEFAULT_LIMITS) -> Plan:
    """Raises what the columns' names show to be wrong."""
    if len(set(spec.columns)) < len(spec.columns):
        raise SpecError("invalid_request", "`response`, `age` and `by` must all be different columns.")
    if max(spec.centiles) < 1:
        raise SpecError("invalid_quantile", "`centiles` are percentages: write 97, not 0.97.")
    choice = Tried(family=FAMILIES[-1], power=1, smooth_shapes=True)
    plan_choice(spec, choice, dict.fromkeys(spec.by, ""), types, limits)
    return plan_choice(spec, choice, {}, types, limits)


def groups_of(spec: ChartSpec, table: Table, limits: Limits) -> tuple[list[dict[str, str]], list[Notice]]:
    """Raises what the rows show to be wrong."""
    select_rows(usual_plan(spec, table.types, limits), table)
    rows, warnings = complete_rows(table, spec.columns)
    groups = subsets(rows, spec.by, _MOST_GROUPS)
    for by, own in groups:
        ages = rows.numbers(Name(spec.age).text)[own]
        if ages.size < _FEWEST_ROWS or np.unique(ages).size < _FEWEST_AGES:
            detail = (
                f"A chart needs {_FEWEST_ROWS} rows and {_FEWEST_AGES} values of {quoted(spec.age)} at least, and"
                f" there are {ages.size:,} and {np.unique(ages).size:,}{described(by)}."
            )
            raise DataError("too_few_rows", detail)
    return [by for by, _ in groups], warnings


def make_charts(
    spec: ChartSpec, table: Table, cores: int, limits: Limits = DEFAULT_LIMITS, report: Report = unreported
) -> tuple[list[Charted], list[Notice]]:
    (groups, warnings), charts = groups_of(spec, table, limits), []
    for done, by in enumerate(groups):
        try:
            charts.append(
                _chart(spec, by, table, cores, limits, part_of(report, done / len(groups), (done + 1) / len(groups)))
            )
        except LssfitError as error:
            raise error.prefixed(f"There is no chart{described(by)}.") from None
    return charts, warnings


def _chart(spec: ChartSpec, by: dict[str, str], table: Table, cores: int, limits: Limits, report: Report) -> Charted:
    """The power is chosen with the simplest family, and then the family and its shapes at that power."""
    models: dict[Tried, StoredModel | None] = {}

    def planned(choice: Tried) -> Plan:
        return plan_choice(spec, choice, by, table.types, limits)

    def gaic(choice: Tried) -> float:
        model = models[choice]
        return model.summary.deviance + spec.penalty * (model.summary.df + (choice.power != 1)) if model else np.inf

    def attempt(choices: list[Tried], step: Report) -> Tried:
        named = {
            f"{own.family} with power {own.power:g}{' and smooth shapes' * own.smooth_shapes}": own for own in choices
        }
        try:
            fitted = fit_each(
                {name: planned(own) for name, own in named.items() if own not in models}, table, cores, step
            )[0]
        except LssfitError:
            if not any(models.values()):
                raise
            fitted = {}
        models.update({own: fitted.get(name) for name, own in named.items() if own not in models})
        return min(models, key=gaic)

    sample = select_rows(planned(Tried(family=FAMILIES[0], power=1, smooth_shapes=False)), table)
    youngest, shapes = (
        sample.rows.numbers(Name(spec.age).text).min(),
        [False, True][: 1 + (sample.size >= _ROWS_FOR_SMOOTH_SHAPES)],
    )
    powers = [own for own in _POWERS if own == 1 or youngest > 0 or (youngest == 0 and own)]
    power = attempt(
        [Tried(family=FAMILIES[0], power=own, smooth_shapes=shapes[-1]) for own in powers], part_of(report, 0, 0.4)
    ).power
    best = attempt(
        [Tried(family=name, power=power, smooth_shapes=own) for name in FAMILIES for own in shapes],
        part_of(report, 0.4, 1),
    )
    model = models[best]
    assert model
    fitted = Fitted.on(model, select_rows(planned(best), table))
    model, covered = checked(fitted, cores), coverage(np.sort(Residuals.of(fitted).values), sorted(set(spec.centiles)))
    tried = [own.model_copy(update={"gaic": gaic(own) if models[own] else None}) for own in sorted(models, key=gaic)]
    return Charted(
        by, tried, model, centile_table(Scorer(model), TableSpec(centiles=spec.centiles, step=spec.step)), covered
    )
