"""Scores rows against a stored model."""

from collections.abc import Sequence

import numpy as np

from lssfit.errors import SpecError
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.formula.syntax import column_names
from lssfit.model.distribution import Distribution, Member
from lssfit.model.plan import linked_family
from lssfit.model.population import Population
from lssfit.model.predictions import SCALARS, Predictions
from lssfit.model.sample import response_values
from lssfit.model.stored import StoredModel, StoredPredictor
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.blocks import Banded, Dense
from lssfit.numerics.special import LOG_2, normal_score
from lssfit.tables.table import Table

_FAR_SCORE = 5.0
_FURTHEST = 300.0
_AT_AND_BEFORE = np.array([0.0, 1.0])


class SlowRowsError(Exception):
    """Some row has an unknown level of a random effect."""


class Scorer:
    def __init__(self, model: StoredModel) -> None:
        self._model = model
        self._family = linked_family(model.spec)
        self._response = parse_expression(model.response)
        self.columns = list(dict.fromkeys(model.covariates + column_names(self._response)))
        """What a table to score must have, though its cells may be missing."""
        domains = [parameter.domain for parameter in self._family.parameters.values()]
        self._lower, self._upper = np.array([[[domain.lower], [domain.upper]] for domain in domains]).swapaxes(0, 1)
        # Parameters with the same formula have equal layouts, whose columns are then built once.
        layouts = [predictor.layout for predictor in model.predictors.values()]
        self._twin = {name: layouts.index(predictor.layout) for name, predictor in model.predictors.items()}

    def score(
        self,
        table: Table,
        quantiles: Sequence[float],
        cdf_at: Sequence[float],
        extrapolate: bool,
        *,
        quick: bool = False,
    ) -> Predictions:
        """With `quick`, raises `SlowRowsError` and does not integrate over random effects."""
        if not all(0 < p < 1 for p in quantiles):
            raise SpecError(
                "invalid_quantile", "Quantiles must lie strictly between 0 and 1: write 0.97 for the 97th centile."
            )
        rows = Rows(table)
        with np.errstate(all="ignore"):
            population = self._population(rows, extrapolate)
            if quick and population.sds.any():
                raise SlowRowsError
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
        blocks: dict[int, tuple[Dense, list[Banded]]] = {}
        for k, (name, parameter) in enumerate(self._family.parameters.items()):
            predictor = self._model.predictors.get(name)
            if predictor is None:
                theta[k] = self._model.spec.fixed[name]
                continue
            if self._twin[name] not in blocks:
                blocks[self._twin[name]] = _blocks(predictor, rows, extrapolate)
            eta, (linear, smooths) = etas[k], blocks[self._twin[name]]
            linear.multiply(predictor.vector, 0, eta)
            for block, fitted in zip(smooths, predictor.smooths, strict=True):
                block.multiply(fitted.vector, 0, eta)
                if fitted.sd:
                    variances[k] += (1 - block.values[:, 0]) * fitted.sd**2
            if predictor.layout.offsets:
                eta += predictor.layout.offset(rows)
            theta[k] = parameter.at(eta)
        valid = (theta > self._lower) & (theta < self._upper)
        if not valid.all():
            names = list(self._family.parameters)
            rows.reject(
                ~valid.all(axis=0),
                "invalid_parameter",
                lambda row: (
                    f"has covariates so far from the data that {names[valid[:, row].argmin()]} is out of range."
                ),
            )
        return Population(self._family, theta, etas, np.sqrt(variances))


def _blocks(predictor: StoredPredictor, rows: Rows, extrapolate: bool) -> tuple[Dense, list[Banded]]:
    layout = predictor.layout
    linear = Dense(layout.matrix(rows) - predictor.centre_column)
    return linear, [smooth.block_to_score(rows, extrapolate) for smooth in layout.smooths]


class _Answers:
    def __init__(self, population: Population, y: Floats, probabilities: Floats, thresholds: Floats) -> None:
        self._population, self._y = population, y
        self.probabilities, self.thresholds = probabilities, thresholds
        self.scalars = np.full((y.size, len(SCALARS)), np.nan)
        self.quantiles = np.full((y.size, probabilities.size), np.nan)
        self.cdf_at = np.full((y.size, thresholds.size), np.nan)

    def fill(self, rows: Rows) -> None:
        population = self._population
        if rows.errors or population.sds.any():
            usable, mixed = np.ones(rows.count, dtype=bool), population.sds.any(axis=0)
            usable[list(rows.errors)] = False
            if (plain := (usable & ~mixed).nonzero()[0]).size:
                self._describe(plain, Member(population.family, list(population.theta[:, plain, None])))
            if (unknown := (usable & mixed).nonzero()[0]).size:
                self._integrate(unknown, rows)
        elif rows.count:
            self._describe(slice(None), Member(population.family, list(population.theta[:, :, None])))
        rows.reject(
            ~(np.isfinite(self.scalars[:, -1]) | np.isnan(self._y)),
            "impossible_response",
            lambda _: (
                "has a response too far outside the model's distribution to score. Check its value and its units."
            ),
        )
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
                else:
                    self.scalars[part, -1] = np.nan
        rows.reject(
            unreachable,
            "population_too_wide",
            lambda _: "has an unknown level, and the random effects are too wide to integrate out accurately.",
        )

    def _describe(self, part: Indices | slice, distribution: Distribution) -> None:
        mean, variance = distribution.moments()
        self.scalars[part, 0], self.scalars[part, 1] = mean[:, 0], np.sqrt(variance[:, 0])
        if self.probabilities.size:
            self.quantiles[part] = distribution.quantile(self.probabilities)
        if self.thresholds.size:
            self.cdf_at[part] = _probability(*distribution.log_tails(self.thresholds))
        self._place(part, distribution)

    def _place(self, part: Indices | slice, distribution: Distribution) -> None:
        """Where each row's own response lies in its distribution."""
        y, support = self._y[part, None], self._population.family.support
        absent = np.isnan(y)
        if gaps := np.count_nonzero(absent):
            if gaps == y.size:
                return
            y = np.where(absent, support.to_line.inverse(0.0), y)
        log_density = distribution.log_density(y)
        lower, upper = distribution.log_tails(y - _AT_AND_BEFORE if support.whole else y)
        cdf = _probability(lower[:, :1], upper[:, :1])
        if support.whole:  # The middle of the cdf's step.
            half = log_density - LOG_2
            lower, upper = np.logaddexp(lower[:, 1:], half), np.logaddexp(upper[:, :1], half)
        placed = np.concatenate([log_density, cdf, normal_score(lower, upper)], axis=1)
        self.scalars[part, 2:] = np.where(absent, np.nan, placed) if gaps else placed


def _probability(lower: Floats, upper: Floats) -> Floats:
    return np.where(lower < upper, np.exp(lower), -np.expm1(upper))
