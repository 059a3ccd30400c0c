"""Scores rows against a stored model."""

from collections.abc import Sequence

import numpy as np

from lssfit.errors import SpecError
from lssfit.families.binomial import Multinomial
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.model.answers import Answers
from lssfit.model.choices import linked_family
from lssfit.model.population import Population
from lssfit.model.predictions import Predictions
from lssfit.model.response import Response
from lssfit.model.stored import StoredModel, StoredPredictor
from lssfit.numerics.arrays import Floats
from lssfit.numerics.blocks import Banded, Dense
from lssfit.progress import Report, unreported
from lssfit.tables.table import Table


class SlowRowsError(Exception):
    """Some row has an unknown level of a random effect."""


class Scorer:
    def __init__(self, model: StoredModel) -> None:
        self._model = model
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
        self._twin = {name: layouts.index(predictor.layout) for name, predictor in model.predictors.items()}

    def score(
        self,
        table: Table,
        quantiles: Sequence[float],
        cdf_at: Sequence[float],
        extrapolate: bool,
        *,
        quick: bool = False,
        report: Report = unreported,
    ) -> Predictions:
        """With `quick`, raises `SlowRowsError` and does not integrate over random effects."""
        if not all(0 < p < 1 for p in quantiles):
            raise SpecError(
                "invalid_quantile", "Quantiles must lie strictly between 0 and 1: write 0.97 for the 97th centile."
            )
        rows = Rows(table)
        with np.errstate(all="ignore"):
            y, observed = self._response.observe(rows, required=False)
            population = self._population(rows, observed.known, extrapolate)
            if quick and population.sds.any():
                raise SlowRowsError
            probabilities, thresholds = np.array([quantiles], dtype=float), np.array([cdf_at], dtype=float)
            answers = Answers(population, y, observed, probabilities, thresholds, len(self._classes))
            answers.fill(rows, report)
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
            rows.errors,
            {row: notices for row, notices in rows.warnings.items() if row not in rows.errors},
        )

    def _population(self, rows: Rows, known: list[Floats], extrapolate: bool) -> Population:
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
        return Population(self._family, self._response.law, known, theta, etas, np.sqrt(variances))


def _blocks(predictor: StoredPredictor, rows: Rows, extrapolate: bool) -> tuple[Dense, list[Banded]]:
    layout = predictor.layout
    linear = Dense(layout.matrix(rows) - predictor.centre_column)
    return linear, [smooth.block_to_score(rows, extrapolate) for smooth in layout.smooths]
