"""Draws tables from a description: independent covariates, and a response from a mixture."""

from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat

from lssfit.errors import Plain, SpecError, quoted
from lssfit.families import find_family
from lssfit.formula.arithmetic import check_arithmetic
from lssfit.formula.parser import parse_formula
from lssfit.formula.rows import TrainingRows
from lssfit.formula.variables import check_columns
from lssfit.limits import Limits
from lssfit.model.member import MOST_TRIALS, Member, uniform_draws
from lssfit.model.spec import MOST_COMPONENTS
from lssfit.numerics.arrays import Floats
from lssfit.tables.table import Column, Numeric, Table

Trials = Annotated[int | None, Field(ge=0, le=MOST_TRIALS, description="For a binomial family.")]


class Covariate(Plain):
    family: str
    parameters: dict[str, FiniteFloat]
    trials: Trials = None


class Source(Plain):
    weight: FiniteFloat = Field(default=1, gt=0)
    """In proportion to the others'."""

    family: str
    parameters: dict[str, FiniteFloat | str]
    """Each a number, or arithmetic on the covariates such as `exp(1 + 0.2 * x)`. No link is applied."""

    trials: Trials = None


class Generator(Plain):
    name: str = Field(default="1", max_length=100)
    rows: int = Field(ge=2)
    covariates: dict[str, Covariate] = Field(default_factory=dict, max_length=100)
    components: list[Source] = Field(min_length=1, max_length=MOST_COMPONENTS)
    """Of the response, which is the column `y`. Any trials are in the column `trials`."""


@np.errstate(all="ignore")
def draw(generator: Generator, count: int, seed: list[int], limits: Limits) -> Table:
    """Each column has a stream of its own, so generators that differ only in a parameter share their luck."""
    columns: dict[str, Column] = {}
    for position, (name, own) in enumerate(generator.covariates.items()):
        if name in ("y", "trials"):
            raise SpecError("invalid_request", f"A covariate cannot be named {quoted(name)}, which is the response's.")
        columns[name] = Numeric(
            Member(own.family, own.parameters, own.trials).quantile(uniform_draws(count, [*seed, 1, position]))
        )
    rows, (choosing, placing) = (
        TrainingRows(Table(count, columns)),
        uniform_draws(2 * count, [*seed, 2]).reshape(2, count),
    )
    weights = np.cumsum(
        [own.weight / max(each.weight for each in generator.components) for own in generator.components]
    )
    chosen, y, trials = (weights[:-1] / weights[-1]).searchsorted(choosing), np.empty(count), np.ones(count)
    for k, source in enumerate(generator.components):
        theta, own = _parameters(source, rows, limits), chosen == k
        trials[own] = 1 if source.trials is None else source.trials
        if own.any():
            y[own] = find_family(source.family).law.quantile(
                placing[own], *(each[own] if each.size > 1 else each for each in theta)
            )
    binomial = any(own.trials is not None for own in generator.components)
    return Table(count, columns | {"y": Numeric(y)} | ({"trials": Numeric(trials)} if binomial else {}))


def _parameters(source: Source, rows: TrainingRows, limits: Limits) -> list[Floats]:
    values: dict[str, Floats] = {}
    for name, given in source.parameters.items():
        if isinstance(given, str):
            node = parse_formula(f"~ {given}", limits)[1]
            check_arithmetic(node)
            check_columns(node, rows.table.types)
            values[name] = rows.numbers(node.text)
        else:
            values[name] = np.array([given])
    # If a parameter's lowest and highest values are valid, so are those between.
    members = [
        Member(source.family, {name: float(end(own)) for name, own in values.items()}, source.trials)
        for end in (np.min, np.max)
    ]
    names = [*find_family(source.family).parameters, "trials"]
    return [values.get(name, own) for name, own in zip(names, members[0].theta, strict=False)]
