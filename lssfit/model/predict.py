"""Scores rows against a stored model."""

from collections.abc import Sequence

import numpy as np

from lssfit.errors import SpecError, quoted
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.formula.smooths import PSpline
from lssfit.formula.syntax import column_names
from lssfit.model.distribution import Distribution, Member
from lssfit.model.plan import linked_family
from lssfit.model.population import Population
from lssfit.model.predictions import SCALARS, Predictions
from lssfit.model.sample import response_values
from lssfit.model.stored import StoredModel, StoredPredictor
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.blocks import Dense
from lssfit.numerics.special import LOG_2, normal_score
from lssfit.tables.table import Table

_FAR_SCORE = 5.0
_FURTHEST = 300.0


class Scorer:
    def __init__(self, model: StoredModel) -> None:
        self._model = model
        self._family = linked_family(model.spec)
        self._response = parse_expression(model.response)
        self.columns = list(dict.fromkeys(model.covariates + column_names(self._response)))
        """What a table to score must have, though its cells may be missing."""
        self.has_random_effects = any(smooth.sd for own in model.predictors.values() for smooth in own.smooths)

    def score(
        self, table: Table, quantiles: Sequence[float], cdf_at: Sequence[float], extrapolate: bool
    ) -> Predictions:
        if not all(0 < p < 1 for p in quantiles):
            raise SpecError(
                "invalid_quantile", "Quantiles must lie strictly between 0 and 1: write 0.97 for the 97th centile."
            )
        rows = Rows(table)
        with np.errstate(all="ignore"):
            population = self._population(rows, extrapolate)
            y = response_values(rows, self._response, self._family, required=False)
            answers = _Answers(population, y, np.array([quantiles], dtype=float), np.array([cdf_at], dtype=float))
            answers.fill(rows)
        parameters = population.theta.T
        if rows.errors:
            failed = list(rows.errors)
            parameters[failed] = answers.scalars[failed] = answers.quantiles[failed] = answers.cdf_at[failed] = np.nan
        return Predictions(
            list(self._family.parameters),
            answers.probabilities[0],
            answers.thresholds[0],
            parameters,
            answers.scalars,
            answers.quantiles,
            answers.cdf_at,
            rows.errors,
            {row: notices for row, notices in rows.warnings.items() if row not in rows.errors},
        )

    def _population(self, rows: Rows, extrapolate: bool) -> Population:
        theta, etas, variances = np.zeros((3, len(self._family.parameters), rows.count))
        for k, (name, parameter) in enumerate(self._family.parameters.items()):
            if name in self._model.predictors:
                _add_predictor(self._model.predictors[name], rows, extrapolate, etas[k], variances[k])
                theta[k] = parameter.at(etas[k])
            else:
                theta[k] = self._model.spec.fixed[name]
            rows.reject(
                ~parameter.domain.contains(theta[k]),
                "invalid_parameter",
                lambda _, name=name: (
                    f"has covariates that put {name} outside its range. They lie too far from the data."
                ),  # type: ignore[misc]
            )
        return Population(self._family, theta, etas, np.sqrt(variances))


def _add_predictor(predictor: StoredPredictor, rows: Rows, extrapolate: bool, eta: Floats, variance: Floats) -> None:
    layout, (centres, coefficients) = predictor.layout, predictor.vectors
    Dense(layout.matrix(rows) - centres).multiply(coefficients, 0, eta)
    if layout.offsets:
        eta += layout.offset(rows)
    for smooth, fitted in zip(layout.smooths, predictor.smooths, strict=True):
        if isinstance(smooth, PSpline):
            smooth.check_range(rows, extrapolate)
            smooth.block(rows).multiply(fitted.vector, 0, eta)
            continue
        codes = smooth.codes(rows)
        unknown = codes < 0
        eta += np.where(unknown, 0, fitted.vector[codes])
        variance += unknown * (fitted.sd or 0) ** 2
        message = f"The model has no effect for this {quoted(smooth.subject)}, so the answer is for the population."
        rows.warn(unknown, "population_prediction", message)


class _Answers:
    def __init__(self, population: Population, y: Floats, probabilities: Floats, thresholds: Floats) -> None:
        self._population, self._y = population, y
        self.probabilities, self.thresholds = probabilities, thresholds
        self.scalars = np.full((y.size, len(SCALARS)), np.nan)
        self.quantiles = np.full((y.size, probabilities.size), np.nan)
        self.cdf_at = np.full((y.size, thresholds.size), np.nan)

    def fill(self, rows: Rows) -> None:
        population = self._population
        usable = np.ones(rows.count, dtype=bool)
        usable[list(rows.errors)] = False
        mixed = population.sds.any(axis=0)
        if (plain := (usable & ~mixed).nonzero()[0]).size:
            self._describe(plain, Member(population.family, list(population.theta[:, plain, None])))
        if (unknown := (usable & mixed).nonzero()[0]).size:
            self._integrate(unknown, rows)
        rows.warn(
            ~np.isfinite(self.scalars[:, 1]),
            "no_moment",
            "The upper tail is so heavy here that the sd does not exist, nor the mean if it is null. Use quantiles.",
        )

    def _integrate(self, unknown: Indices, rows: Rows) -> None:
        unreachable = np.zeros(rows.count, dtype=bool)
        for part, mixture in self._population.mixtures(unknown):
            if mixture:
                self._describe(part, mixture)
            unreachable[part] = mixture is None
        # A response far out is explained by an effect far out, which the first rule did not reach.
        scores = np.abs(self.scalars[unknown, -1])
        if (far := scores > _FAR_SCORE).any():
            for part, mixture in self._population.mixtures(unknown[far], np.minimum(scores[far], _FURTHEST)):
                if mixture:
                    self._place(part, mixture)
                unreachable[part] = mixture is None
        rows.reject(
            unreachable,
            "population_too_wide",
            lambda _: "has an unknown level, and the random effects are too wide to integrate out accurately.",
        )

    def _describe(self, part: Indices, distribution: Distribution) -> None:
        mean, variance = distribution.moments()
        self.scalars[part, 0], self.scalars[part, 1] = mean[:, 0], np.sqrt(variance[:, 0])
        if self.probabilities.size:
            self.quantiles[part] = distribution.quantile(self.probabilities)
        if self.thresholds.size:
            self.cdf_at[part] = _probability(*distribution.log_tails(self.thresholds))
        self._place(part, distribution)

    def _place(self, part: Indices, distribution: Distribution) -> None:
        """Where each row's own response lies in its distribution."""
        y, support = self._y[part, None], self._population.family.support
        absent = np.isnan(y)
        if absent.any():
            if absent.all():
                return
            y = np.where(absent, support.to_line.inverse(0.0), y)
        log_density, (lower, upper) = distribution.log_density(y), distribution.log_tails(y)
        cdf = _probability(lower, upper)
        if support.whole:  # The middle of the cdf's step.
            half = log_density - LOG_2
            lower, upper = np.logaddexp(distribution.log_tails(y - 1)[0], half), np.logaddexp(upper, half)
        self.scalars[part, 2:] = np.where(absent, np.nan, np.hstack([log_density, cdf, normal_score(lower, upper)]))


def _probability(lower: Floats, upper: Floats) -> Floats:
    return np.where(lower < upper, np.exp(lower), -np.expm1(upper))
