"""Scores rows against a stored model."""

import numpy as np

from lssfit.families.binomial import Multinomial
from lssfit.fitting.observed import Observed
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.formula.smooths import KnownEffects, RandomEffect
from lssfit.model.answers import Answers
from lssfit.model.choices import linked_family
from lssfit.model.confidence import Blocks, Uncertainty, intervals
from lssfit.model.distribution import Distribution
from lssfit.model.groups import check_constant_within, group_codes
from lssfit.model.mixture_plan import widest
from lssfit.model.population import OfFamily, OfMixture, Population
from lssfit.model.posterior import of_new_rows
from lssfit.model.predictions import Asked, Predictions
from lssfit.model.response import Response
from lssfit.model.staging import measurements
from lssfit.model.stored import StoredModel, StoredPredictor
from lssfit.model.subsets import described, differing
from lssfit.numerics.arrays import Codes, Floats
from lssfit.numerics.blocks import Dense
from lssfit.progress import Report, unreported
from lssfit.tables.table import Table


class SlowRowsError(Exception):
    """Intervals are asked for, or some row has an unknown level of a random effect."""


class Scorer:
    def __init__(self, model: StoredModel) -> None:
        self.model, node = model, parse_expression(model.response)
        self._parts = [Response(own, linked_family(own), node, model.classes) for own in model.component_specs]
        self._response = widest(self._parts) if model.spec.mixture else self._parts[0]
        law, self._group = self._response.family.law, model.spec.mixture.group if model.spec.mixture else None
        numbered = range(law.classes if isinstance(law, Multinomial) else 0)
        self._classes = model.classes.levels if model.classes else [str(k + 1) for k in numbered]
        grouping = [] if self._group is None else [self._group]
        self.columns = list(
            dict.fromkeys(model.covariates + self._response.columns + grouping + list(model.spec.where))
        )
        """What a table to score must have, though its cells may be missing."""
        self._names = model.parameter_names
        ends = [(own.domain.lower, own.domain.upper) for part in self._parts for own in part.family.parameters.values()]
        ends += [(-1, 2)] * (len(self._names) - len(ends))  # A weight may round to 0 or 1.
        self._lower, self._upper = np.array(ends, dtype=float).T[:, :, None]
        # Parameters with the same formula have equal layouts, whose columns are then built once.
        self._layouts = [predictor.layout for predictor in model.predictors.values()]
        columns = [(predictor.layout, predictor.centres) for predictor in model.predictors.values()]
        self._twins = [columns.index(own) for own in columns]
        self._uncertainty = Uncertainty(model)

    def score(self, table: Table, asked: Asked, *, quick: bool = False, report: Report = unreported) -> Predictions:
        """With `quick`, raises `SlowRowsError` in place of doing anything slow."""
        rows, staging = Rows(table, dates=self.model.dates), asked.staging
        staged = staging.position(len(self.model.summary.components or ())) if staging else 0
        with np.errstate(all="ignore"):
            if where := self.model.spec.where:
                rows.reject(
                    differing(rows, where),
                    "other_group",
                    lambda _: f"is not a row{described(where)}, as those of the fit were.",
                )
            y, observed = self._response.observe(rows, required=False)
            blocks = self.blocks(rows, asked.extrapolate)
            population, groups = self.population(rows, blocks, observed.known), self._groups(rows)
            if quick and (asked.confidence or population.sds.any()):
                raise SlowRowsError
            probabilities, thresholds = np.array([asked.quantiles], dtype=float), np.array([asked.cdf_at], dtype=float)
            answers = Answers(population, y, observed, probabilities, thresholds, len(self._classes))
            answers.fill(rows, report)
            posterior, limits, stages = self._posterior(rows, population, observed, groups, report), None, {}
            if asked.confidence:
                answered = (rows.usable, probabilities, answers.quantiles)
                limits = intervals(self._uncertainty, blocks, population, answered, asked.confidence, report)
            if staging and staging.measurement:
                values = np.where(rows.usable, measurements(self._response.node, rows), np.nan)
                stages["measurement"] = staging.measurement.labels_of(values)
            if staging:
                stages["posterior"] = staging.posterior.labels_of(posterior[:, staged])
        parameters = population.theta.T
        if rows.errors:
            failed = list(rows.errors)
            for values in (parameters, answers.scalars, answers.quantiles, answers.cdf_at, answers.class_probabilities):
                values[failed] = np.nan
        return Predictions(
            self._names,
            answers.probabilities[0],
            answers.thresholds[0],
            parameters,
            answers.scalars,
            answers.quantiles,
            answers.cdf_at,
            self._classes,
            answers.class_probabilities,
            posterior,
            stages,
            limits,
            rows.errors,
            {row: notices for row, notices in rows.warnings.items() if row not in rows.errors},
        )

    def of_training_rows(self, rows: Rows) -> Distribution:
        known = [] if (trials := self._response.trials(rows)) is None else [trials]
        return self.population(rows, self.blocks(rows, False), known).single(slice(None)).compact()

    def blocks(self, rows: Rows, extrapolate: bool) -> list[Blocks]:
        blocks: list[Blocks] = []
        for predictor, twin in zip(self.model.predictors.values(), self._twins, strict=True):
            blocks.append(blocks[twin] if twin < len(blocks) else _blocks(predictor, rows, extrapolate))
        return blocks

    def population(self, rows: Rows, blocks: list[Blocks], known: list[Floats]) -> Population:
        etas, variances = np.zeros((2, len(blocks), rows.count))
        for k, (predictor, (linear, smooths)) in enumerate(zip(self.model.predictors.values(), blocks, strict=True)):
            linear.multiply(predictor.vector, 0, etas[k])
            for block, fitted in zip(smooths, predictor.smooths, strict=True):
                block.multiply(fitted.vector, 0, etas[k])
                if fitted.sd and isinstance(block, KnownEffects):
                    variances[k] += (block.unknown * fitted.sd) ** 2
            if predictor.layout.offsets:
                etas[k] += predictor.layout.offset(rows)
        parts, own, sds = [], slice(0, 0), np.sqrt(variances)
        for part in self._parts:
            own = slice(own.stop, own.stop + len(part.family.parameters) - len(part.spec.fixed))
            parts.append(OfFamily(part.family, part.law, part.spec.fixed, known, etas[own], sds[own]))
        population = (
            OfMixture(parts, etas[own.stop :], self._response.law.support) if self.model.spec.mixture else parts[0]
        )
        valid = (population.theta > self._lower) & (population.theta < self._upper)
        if not valid.all():
            rows.reject(
                ~valid.all(axis=0),
                "invalid_parameter",
                lambda row: (
                    f"has covariates so far from the data that {self._names[valid[:, row].argmin()]} is out of range."
                ),
            )
        return population

    def _groups(self, rows: Rows) -> Codes | None:
        if self._group is None:
            return None
        groups = group_codes(rows, self._group)
        if len(self._parts) > 1:
            check_constant_within(rows, groups, self._group, self._layouts[-1], rows.usable)
        return groups

    def _posterior(
        self, rows: Rows, population: Population, seen: Observed, groups: Codes | None, report: Report
    ) -> Floats:
        if not isinstance(population, OfMixture):
            return np.empty((rows.count, 0))
        effects = {
            own.expression for layout in self._layouts for own in layout.smooths if isinstance(own, RandomEffect)
        }
        levels = [rows.labels(expression).codes for expression in effects]
        return of_new_rows(population, seen, rows.usable & ~np.isnan(seen.y), groups, levels, report)


def _blocks(predictor: StoredPredictor, rows: Rows, extrapolate: bool) -> Blocks:
    layout = predictor.layout
    linear = Dense(layout.matrix(rows) - predictor.centre_column)
    return linear, [smooth.block_to_score(rows, extrapolate) for smooth in layout.smooths]
