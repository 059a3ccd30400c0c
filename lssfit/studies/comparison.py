"""Compares fitted models: by GAIC, and by the likelihood ratio where one is a special case of another."""

import itertools
import math
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field, FiniteFloat

from lssfit.errors import DataError, Plain, quoted
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.fitted import plan_of, reunited
from lssfit.model.stored import StoredModel
from lssfit.progress import Report, unreported
from lssfit.studies.j_tests import NonNested, check_j_tests, j_tests
from lssfit.studies.nesting import RatioTest, ratio_test
from lssfit.tables.table import ColumnType, Table

MOST_MODELS = 50
_USUAL_PENALTIES = (2.0, 3.0, 4.0, 6.0)


class ComparisonSpec(Plain):
    penalties: list[Annotated[FiniteFloat, Field(ge=0, le=1e9)]] | None = Field(None, min_length=1, max_length=50)
    """Left out: 2 (AIC), 3, 4, 6 and log n (BIC)."""

    non_nested: bool = False
    """Add the J and MJ tests. They refit the models, so these must share a dataset that is still stored."""

    bootstrap: int = Field(default=199, ge=0, le=9_999)
    """The samples from each model, for those tests' p-values."""

    seed: int = Field(default=0, ge=0, lt=2**53)


class Compared(Plain):
    name: str
    family: str
    formulas: dict[str, str]
    deviance: float
    df: float
    gaic: list[float]
    """Deviance + penalty × df, for each of the penalties."""


class NestedPair(RatioTest):
    smaller: str
    larger: str


class Comparison(Plain):
    n: int
    penalties: list[float]
    models: list[Compared]
    best: list[str]
    """For each of the penalties."""

    tests: list[NestedPair]
    """One for each pair in which a model is a special case of the other."""

    non_nested: NonNested | None


def check_comparable(models: Mapping[str, StoredModel], spec: ComparisonSpec) -> list[str]:
    """Returns the columns that the comparison will read."""
    (first_name, first), *others = models.items()
    for name, model in others:
        if difference := _difference(first, model):
            raise DataError("not_comparable", f"{quoted(first_name)} and {quoted(name)} {difference}")
    if not spec.non_nested:
        return []
    check_j_tests(models, spec.bootstrap)
    return list(dict.fromkeys(name for own in models.values() for name in own.checked.identity.columns))


def compare(
    models: Mapping[str, StoredModel],
    spec: ComparisonSpec,
    data: tuple[Table, Mapping[str, ColumnType]] | None,
    cores: int = 1,
    limits: Limits = DEFAULT_LIMITS,
    report: Report = unreported,
) -> Comparison:
    """`data` has the columns that `check_comparable` named, and the types of all."""
    non_nested = None
    if spec.non_nested and data:
        entrants = {name: (plan_of(own, data[1], limits), reunited(own, *data, limits)) for name, own in models.items()}
        non_nested = j_tests(entrants, spec.bootstrap, spec.seed, cores, report)
    first = next(iter(models.values())).summary
    penalties = list(spec.penalties or sorted({*_USUAL_PENALTIES, math.log(first.size)}))
    rows = [
        Compared(
            name=name,
            family=model.summary.family,
            formulas=model.spec.formulas,
            deviance=model.summary.deviance,
            df=model.summary.df,
            gaic=[model.summary.deviance + penalty * model.summary.df for penalty in penalties],
        )
        for name, model in models.items()
    ]
    tests = [
        NestedPair(smaller=small, larger=large, **dict(test))
        for small, large in itertools.permutations(models, 2)
        if (test := ratio_test(models[small], models[large]))
    ]
    best = [rows[own.index(min(own))].name for own in zip(*(row.gaic for row in rows), strict=True)]
    return Comparison(n=first.n, penalties=penalties, models=rows, best=best, tests=tests, non_nested=non_nested)


def _difference(a: StoredModel, b: StoredModel) -> str | None:
    one, other = a.checked.identity, b.checked.identity
    if a.summary.n != b.summary.n:
        return (
            f"were fitted to different rows, {a.summary.n:,} and {b.summary.n:,} of them. If a column has missing"
            " values, remove those rows and fit both again."
        )
    if one.responses != other.responses and a.response != b.response:
        return (
            f"have different responses, {quoted(a.response)} and {quoted(b.response)}, so their deviances are on"
            " different scales. In place of a transformation, use a family such as LOGNO or BCCGo."
        )
    if one.responses != other.responses:
        return "were fitted to different rows, or with different `weights` or `squeeze`."
    if one.measure != other.measure:
        return (
            "count the responses on different measures: as densities, as probabilities or as different intervals."
            " Give both the same `censoring` and `resolution`; a count has a resolution of 1."
        )
    return None
