"""Fits candidate models to many simulated tables, and compares them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from lssfit.diagnostics.residuals import Residuals
from lssfit.diagnostics.worm import Worm
from lssfit.errors import LssfitError, Plain, SpecError, quoted
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.effort import likely_seconds
from lssfit.model.fit import fit_sample
from lssfit.model.plan import Plan, plan
from lssfit.model.sample import select_rows
from lssfit.model.spec import ModelSpec
from lssfit.progress import Report, unreported
from lssfit.studies.generator import Generator, draw
from lssfit.studies.parallel import map_on_cores
from lssfit.tables.table import Table, check_size

MOST_FITS = 100_000
_ROWS_TO_CHECK = 20


class Candidate(Plain):
    name: str = Field(min_length=1, max_length=100)
    model: ModelSpec


class SimulationSpec(Plain):
    generators: list[Generator] = Field(min_length=1, max_length=50)
    candidates: list[Candidate] = Field(min_length=1, max_length=20)
    """The others are compared with the first."""

    replicates: int = Field(ge=1, le=MOST_FITS)
    seed: int = Field(default=0, ge=0, lt=2**53)


class Failures(Plain):
    code: str
    count: int
    detail: str
    """Of the first."""


class Outcomes(Plain):
    """Each list has a value for each replicate, which is null where the fit failed."""

    name: str
    deviance: list[float | None]
    df: list[float | None]
    outside: list[int | None]
    """The residuals outside the worm plot's band."""

    failed: int
    failures: list[Failures]


class Estimate(Plain):
    mean: float | None
    std_error: float | None
    """The Monte Carlo error of the mean."""


class Gain(Plain):
    """The first candidate's value less this one's, over the replicates in which both were fitted."""

    name: str
    replicates: int
    deviance: Estimate
    outside: Estimate


class Scenario(Plain):
    name: str
    candidates: list[Outcomes]
    gains: list[Gain]


class Simulation(Plain):
    generators: list[Scenario]
    seed: int


@dataclass(frozen=True)
class Planned:
    spec: SimulationSpec
    plans: list[list[Plan]]  # by generator and candidate
    limits: Limits

    @property
    def seconds(self) -> float:
        pairs = zip(self.spec.generators, self.plans, strict=True)
        return self.spec.replicates * sum(
            likely_seconds(own, generator.rows) for generator, plans in pairs for own in plans
        )


Outcome = tuple[float, float, int] | LssfitError


def plan_simulation(spec: SimulationSpec, limits: Limits = DEFAULT_LIMITS) -> Planned:
    if (fits := len(spec.generators) * len(spec.candidates) * spec.replicates) > MOST_FITS:
        raise SpecError("too_many_fits", f"That is {fits:,} fits; the limit is {MOST_FITS:,}. Lower `replicates`.")
    if len({own.name for own in spec.candidates}) < len(spec.candidates):
        raise SpecError("invalid_request", "Give each of `candidates` a name of its own.")
    plans = []
    for generator in spec.generators:
        check_size(limits, rows=generator.rows)
        try:
            types = draw(generator, _ROWS_TO_CHECK, [spec.seed], limits).types
            plans.append([plan(own.model, types, limits) for own in spec.candidates])
        except LssfitError as error:
            raise error.prefixed(f"With the generator {quoted(generator.name)}:") from None
        if len({(own.response.node, own.spec.resolution or own.family.support.whole) for own in plans[-1]}) > 1:
            detail = "The candidates' deviances cannot be compared: give all the same response and `resolution`."
            raise SpecError("not_comparable", f"{detail} A count has a resolution of 1.")
    return Planned(spec, plans, limits)


def simulate(planned: Planned, cores: int, report: Report = unreported) -> Simulation:
    """A table depends on the seed and its replicate's number alone, and so not on who draws it."""
    spec = planned.spec

    def replicate(item: tuple[int, int]) -> list[Outcome]:
        generator = spec.generators[item[0]]
        table = draw(generator, generator.rows, [spec.seed, item[1]], planned.limits)
        return [_outcome(own, table) for own in planned.plans[item[0]]]

    items = [(k, number) for k in range(len(spec.generators)) for number in range(spec.replicates)]
    results, scenarios = map_on_cores(replicate, items, cores, report), []
    for k, generator in enumerate(spec.generators):
        by_candidate = zip(*results[k * spec.replicates : (k + 1) * spec.replicates], strict=True)
        first, *others = (
            _gathered(own.name, list(found)) for own, found in zip(spec.candidates, by_candidate, strict=True)
        )
        scenarios.append(
            Scenario(name=generator.name, candidates=[first, *others], gains=[_gain(first, own) for own in others])
        )
    return Simulation(generators=scenarios, seed=spec.seed)


def _outcome(planned: Plan, table: Table) -> Outcome:
    try:
        fitted = fit_sample(planned, select_rows(planned, table))
    except LssfitError as error:
        return error.with_traceback(None)
    summary = fitted.model.summary
    return summary.deviance, summary.df, Worm(np.sort(Residuals.of(fitted).values)).outside


def _gathered(name: str, outcomes: list[Outcome]) -> Outcomes:
    errors = [own for own in outcomes if isinstance(own, LssfitError)]
    details, counts = {own.code: own.detail for own in reversed(errors)}, Counter(own.code for own in errors)
    deviance, df, outside = zip(
        *((None,) * 3 if isinstance(own, LssfitError) else own for own in outcomes), strict=True
    )
    failures = [Failures(code=code, count=count, detail=details[code]) for code, count in counts.items()]
    return Outcomes(
        name=name, deviance=list(deviance), df=list(df), outside=list(outside), failed=len(errors), failures=failures
    )


def _gain(first: Outcomes, other: Outcomes) -> Gain:
    gains = np.subtract(*(np.array([own.deviance, own.outside], dtype=float) for own in (first, other)))
    gains = gains[:, ~np.isnan(gains[0])]
    count = gains.shape[1]
    deviance, outside = (
        Estimate(mean=own.mean() if count else None, std_error=own.std(ddof=1) / count**0.5 if count > 1 else None)
        for own in gains
    )
    return Gain(name=other.name, replicates=count, deviance=deviance, outside=outside)
