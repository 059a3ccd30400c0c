"""One candidate, fitted to training rows and scored on others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lssfit.errors import DataError, quoted
from lssfit.formula.codings import Levels, learn_coding
from lssfit.formula.rows import Rows
from lssfit.formula.variables import Formula, Variable
from lssfit.model.distribution import Distribution
from lssfit.model.fit import fit_sample
from lssfit.model.placement import place
from lssfit.model.plan import Plan
from lssfit.model.predict import Scorer
from lssfit.model.sample import Sample
from lssfit.numerics.arrays import Codes, Floats, Indices
from lssfit.numerics.tails import cdf_of
from lssfit.studies.terms import needs_intercept
from lssfit.studies.validation.crps import crps
from lssfit.studies.validation.spec import Learner

_MEDIAN = np.array([[0.5]])
MEASURES = ("point", "log_score", "crps", "coverage")


@dataclass(frozen=True)
class Forecast:
    values: Floats  # (test rows, MEASURES); NaN for what it does not give
    unscored: dict[int, DataError]
    tuning: dict[str, Any] | None = None
    without_mean: int = 0


def of_model(plan: Plan, training: Sample, test: Rows, level: float, near: dict[str, Floats] | None) -> Forecast:
    plan = _without_constants(plan, training.rows, test)
    model = fit_sample(plan, training, near=near).model
    scorer, (recorded, seen) = Scorer(model), training.response.observe(test)
    population = scorer.population(test, scorer.blocks(test, True), seen.known)
    comparable = not (plan.spec.censoring or model.is_multinomial)
    y, ends, without_mean = (
        test.numbers(model.response) if comparable else recorded,
        np.array([1 - level, 1 + level]) / 2,
        0,
    )

    def measures(distribution: Distribution, rows: Indices) -> Floats:
        nonlocal without_mean
        distribution, values = distribution.compact(), np.full((rows.size, len(MEASURES)), np.nan)
        placed = place(distribution, population.support, seen[rows])
        values[:, 1] = -np.fmax(placed.log_density[:, 0], -np.inf)
        if not comparable:
            return values
        values[:, :1] = distribution.moments()[0]
        if (lacking := np.flatnonzero(~np.isfinite(values[:, 0]))).size:
            values[lacking, :1], without_mean = (
                distribution.take(lacking).quantile(_MEDIAN),
                without_mean + lacking.size,
            )
        values[:, 2] = crps(distribution, population.support, y[rows])
        # Where the cdf has a step, the row counts by the share of the step that is inside.
        top, step = cdf_of(*placed.tails), np.where(placed.stepped, np.exp(placed.log_density), 0)
        inside = np.maximum(np.minimum(top, ends[1]) - np.maximum(top - step, ends[0]), 0) / step
        values[:, 3:] = np.where(step > 1e-12, inside, (top >= ends[0]) & (top <= ends[1]))
        return values

    values = population.each(measures, len(MEASURES), test.usable)
    test.reject(
        np.isnan(values[:, 1]),
        "population_too_wide",
        lambda _: "has random effects that are too wide to integrate over.",
    )
    return Forecast(values, test.errors, None, without_mean)


def of_learner(learner: Learner, plan: Plan, training: Sample, test: Rows, groups: Codes, seed: int) -> Forecast:
    from lssfit.studies.validation.learners import learn  # noqa: PLC0415 - scikit-learn takes a second to load

    plan, rows = _without_constants(plan, training.rows, test), training.rows
    codings = [learn_coding(own, rows) for own in plan.variables]
    x, new = (
        np.vstack([np.zeros((0 if codings else 1, own.count)), *(each.columns(own, True) for each in codings)]).T
        for own in (rows, test)
    )
    weights = np.ones(rows.count) if training.weights is None else training.weights
    values = np.full((test.count, len(MEASURES)), np.nan)
    values[:, 0], tuning = learn(learner, x, training.recorded, weights, groups, np.nan_to_num(new), seed)
    return Forecast(values, test.errors, tuning)


def _without_constants(plan: Plan, training: Rows, test: Rows) -> Plan:
    """A variable that has one value in the training rows cannot be fitted, nor a test row with another be scored."""
    constant = {own for own in plan.variables if own.kind != "offset" and _is_constant(own, training, test)}
    formulas = {}
    for name, formula in plan.formulas.items():
        left = (tuple(own for own in term if own not in constant) for term in formula.terms)
        terms = tuple({frozenset(term): term for term in left if term}.values())
        formulas[name] = Formula(needs_intercept(formula, terms), terms)
    return replace(plan, formulas=formulas) if constant else plan


def _is_constant(variable: Variable, training: Rows, test: Rows) -> bool:
    text = variable.argument.text
    if np.ptp(training.labels(text).codes if variable.categorical else training.numbers(text)):
        return False
    only = Levels(label=variable.label, expression=text, levels=Levels.present(training, text))
    other = (only.codes(test) < 0) & (variable.kind != "random")
    test.reject(other, "unknown_level", lambda _: f"has a value of {quoted(variable.label)} that no training row has.")
    return True
