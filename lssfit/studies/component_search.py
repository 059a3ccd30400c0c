"""Chooses the number of a mixture's components: by GAIC, and by a parametric bootstrap (McLachlan, 1987)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat

from lssfit.diagnostics.checking import checked
from lssfit.errors import LssfitError, Plain, SpecError
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.columns import Built
from lssfit.model.fit import fit_sample
from lssfit.model.fitted import Fitted
from lssfit.model.plan import Plan, plan
from lssfit.model.sample import select_rows
from lssfit.model.spec import MOST_COMPONENTS, MixtureOptions, MixtureSpec, ModelSpec, Options
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Floats
from lssfit.progress import Report, part_of, unreported
from lssfit.studies.family_search import Ranked, fit_each, ranked_row
from lssfit.studies.parallel import map_on_cores
from lssfit.studies.redrawing import bootstrap_p_value, check_can_redraw, redrawn, with_responses
from lssfit.tables.table import ColumnType, Table


class ComponentSearchSpec(Options):
    family: str
    components: list[Annotated[int, Field(ge=1, le=MOST_COMPONENTS)]] = Field(min_length=2, max_length=2)
    """The fewest and the most to try."""

    mixture: MixtureOptions = MixtureOptions()
    penalty: FiniteFloat | None = Field(default=None, ge=0, le=1e9)
    """The best has the least deviance + penalty × df. Left out it is log n, as in BIC: AIC takes too many."""

    bootstrap: int = Field(default=0, ge=0, le=9_999)
    """Samples with which to test each number against the next. 99 gives p-values from 0.01."""


class Counted(Ranked):
    components: int


class BootstrapTest(Plain):
    components: int
    against: int
    statistic: float
    """The fall in deviance."""

    p_value: float | None
    """(1 + the samples with a fall as large) / (1 + the samples)."""

    samples: int
    failures: int
    """Samples that could not be fitted, and are not counted."""


@dataclass(frozen=True)
class ComponentSearch:
    table: list[Counted]  # by the number of components
    penalty: float
    failures: dict[str, LssfitError]
    tests: list[BootstrapTest]
    best: StoredModel


def plan_counts(
    spec: ComponentSearchSpec, types: Mapping[str, ColumnType], limits: Limits = DEFAULT_LIMITS
) -> dict[str, Plan]:
    fewest, most = spec.components
    if fewest >= most:
        raise SpecError("invalid_request", "`components` must be the fewest to try, and then a larger number.")
    if spec.bootstrap:
        check_can_redraw(spec)
    shared = {name: getattr(spec, name) for name in (*Options.model_fields, "family")}
    specs = (
        ModelSpec(**shared, mixture=MixtureSpec(**dict(spec.mixture), components=k)) for k in range(fewest, most + 1)
    )
    return {str(k): plan(own, types, limits) for k, own in enumerate(specs, fewest)}


def search_components(
    spec: ComponentSearchSpec, plans: dict[str, Plan], table: Table, cores: int, report: Report = unreported
) -> ComponentSearch:
    first_share = 1 / (1 + spec.bootstrap)
    models, failures = fit_each(plans, table, cores, part_of(report, 0, first_share))
    sample = select_rows(plans[next(iter(models))], table)
    penalty = float(np.log(sample.size)) if spec.penalty is None else spec.penalty
    rows = [Counted(**dict(ranked_row(name, own, penalty)), components=int(name)) for name, own in models.items()]
    pairs = list(pairwise(models)) if spec.bootstrap else []
    nulls, built = {name: Fitted.on(models[name], sample) for name, _ in pairs}, Built()

    def fall(item: tuple[int, int]) -> float:
        (fewer, more), replicate = pairs[item[0]], item[1]
        return _bootstrap_fall(nulls[fewer], [plans[fewer], plans[more]], [spec.seed, int(fewer), replicate], built)

    items = [(pair, replicate) for pair in range(len(pairs)) for replicate in range(spec.bootstrap)]
    falls = np.reshape(map_on_cores(fall, items, cores, part_of(report, first_share, 1)), (len(pairs), spec.bootstrap))
    tests = list(map(partial(_test, models), pairs, falls, strict=True))
    best = models[min(rows, key=lambda own: round(own.gaic, 4)).name]
    return ComponentSearch(rows, penalty, failures, tests, checked(Fitted.on(best, sample), cores))


def _test(models: dict[str, StoredModel], pair: tuple[str, str], falls: Floats) -> BootstrapTest:
    statistic, failures = (
        max(models[pair[0]].summary.deviance - models[pair[1]].summary.deviance, 0),
        int(np.isnan(falls).sum()),
    )
    return BootstrapTest(
        components=int(pair[0]),
        against=int(pair[1]),
        statistic=statistic,
        p_value=bootstrap_p_value(statistic, falls),
        samples=falls.size - failures,
        failures=failures,
    )


def _bootstrap_fall(null: Fitted, plans: list[Plan], seed: list[int], built: Built) -> float:
    """If every start of the larger mixture collapses, the best that does not is the smaller one."""
    deviances: list[float] = []
    try:
        sample = with_responses(null.sample, redrawn(null, seed))
        for own in plans:
            deviances.append(fit_sample(own, sample, built=built).model.summary.deviance)
    except LssfitError as error:
        return 0.0 if deviances and error.code == "collapsed_component" else np.nan
    return max(deviances[0] - deviances[1], 0)
