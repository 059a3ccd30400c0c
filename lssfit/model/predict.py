"""Scores rows against a stored model."""

import numpy as np

from lssfit.families.binomial import Multinomial
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.model.answers import Answers
from lssfit.model.choices import linked_family
from lssfit.model.confidence import Blocks, Uncertainty, intervals
from lssfit.model.distribution import RowDistributions
from lssfit.model.population import Population
from lssfit.model.predictions import Asked, Predictions
from lssfit.model.response import Response
from lssfit.model.stored import StoredModel, StoredPredictor
from lssfit.numerics.arrays import Floats
from lssfit.numerics.blocks import Dense
from lssfit.progress import Report, unreported
from lssfit.tables.table import Table


class SlowRowsError(Exception):
    """Intervals are asked for, or some row has an unknown level of a random effect."""


class Scorer:
    def __init__(self, model: StoredModel) -> None:
        self.model = model
        self._family = linked_family(model.spec)
        self._response = Response(model.spec, self._family, parse_expression(model.response), model.classes)
        numbered = range(self._family.law.classes if isinstance(self._family.law, Multinomial) else 0)
        self._classes = model.classes.levels if model.classes else [str(k + 1) for k in numbered]
        self.columns = list(dict.fromkeys(model.covariates + self._response.columns))
        """What a table to score must have, though its cells may be missing."""
        domains = [parameter.domain for parameter in self._family.parameters.values()]
        self._lower, self._upper = np.array([[[domain.lower], [domain.upper]] for domain in domains]).swapaxes(0, 1)
        # Parameters with the same formula have equal layouts, whose columns are then built once.
        layouts = [predictor.layout for predictor in model.predictors.values()]
        self._twins = [layouts.index(layout) for layout in layouts]
        self._uncertainty = Uncertainty(model)

    def score(self, table: Table, asked: Asked, *, quick: bool = False, report: Report = unreported) -> Predictions:
        """With `quick`, raises `SlowRowsError` in place of doing anything slow."""
        rows = Rows(table)
        with np.errstate(all="ignore"):
            y, observed = self._response.observe(rows, required=False)
            blocks = self._blocks(rows, asked.extrapolate)
            population = self._population(rows, blocks, observed.known)
            if quick and (asked.confidence or population.sds.any()):
                raise SlowRowsError
            probabilities, thresholds = np.array([asked.quantiles], dtype=float), np.array([asked.cdf_at], dtype=float)
            answers = Answers(population, y, observed, probabilities, thresholds, len(self._classes))
            answers.fill(rows, report)
            limits = None
            if asked.confidence:
                answered = (rows.usable, probabilities, answers.quantiles)
                limits = intervals(self._uncertainty, blocks, population, answered, asked.confidence, report)
        parameters = population.theta.T
        if rows.errors:
            failed = list(rows.errors)
            for values in (parameters, answers.scalars, answers.quantiles, answers.cdf_at, answers.class_probabilities):
                values[failed] = np.nan
        return Predictions(
            list(self._family.parameters),
            answers.probabilities[0],
            answers.thresholds[0],
            parameters,
            answers.scalars,
            answers.quantiles,
            answers.cdf_at,
            self._classes,
            answers.class_probabilities,
            limits,
            rows.errors,
            {row: notices for row, notices in rows.warnings.items() if row not in rows.errors},
        )

    def of_training_rows(self, rows: Rows) -> RowDistributions:
        known = [] if (trials := self._response.trials(rows)) is None else [trials]
        return self._population(rows, self._blocks(rows, False), known).single(slice(None)).compact()

    def _blocks(self, rows: Rows, extrapolate: bool) -> list[Blocks]:
        blocks: list[Blocks] = []
        for predictor, twin in zip(self.model.predictors.values(), self._twins, strict=True):
            blocks.append(blocks[twin] if twin < len(blocks) else _blocks(predictor, rows, extrapolate))
        return blocks

    def _population(self, rows: Rows, blocks: list[Blocks], known: list[Floats]) -> Population:
        etas, variances = np.zeros((2, len(blocks), rows.count))
        for k, (predictor, (linear, smooths)) in enumerate(zip(self.model.predictors.values(), blocks, strict=True)):
            linear.multiply(predictor.vector, 0, etas[k])
            for block, fitted in zip(smooths, predictor.smooths, strict=True):
                block.multiply(fitted.vector, 0, etas[k])
                if fitted.sd:
                    variances[k] += (1 - block.values[:, 0]) * fitted.sd**2
            if predictor.layout.offsets:
                etas[k] += predictor.layout.offset(rows)
        population = Population(
            self._family, self._response.law, self.model.spec.fixed, known, etas, np.sqrt(variances)
        )
        valid = (population.theta > self._lower) & (population.theta < self._upper)
        if not valid.all():
            names = list(self._family.parameters)
            rows.reject(
                ~valid.all(axis=0),
                "invalid_parameter",
                lambda row: (
                    f"has covariates so far from the data that {names[valid[:, row].argmin()]} is out of range."
                ),
            )
        return population


def _blocks(predictor: StoredPredictor, rows: Rows, extrapolate: bool) -> Blocks:
    layout = predictor.layout
    linear = Dense(layout.matrix(rows) - predictor.centre_column)
    return linear, [smooth.block_to_score(rows, extrapolate) for smooth in layout.smooths]
