"""Confidence intervals for predicted parameters and quantiles, from the covariance of the coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from lssfit.fitting.mixture.parts import unlabelled
from lssfit.model.distribution import Distribution
from lssfit.model.population import OfMixture, Population
from lssfit.model.predictions import Intervals
from lssfit.model.stored import StoredModel, StoredPredictor
from lssfit.numerics.arrays import Floats, Indices, Mask
from lssfit.numerics.blocks import Banded, Dense
from lssfit.numerics.special import normal_score
from lssfit.progress import Report

Blocks = tuple[Dense, list[Banded]]

_CELLS = 1 << 19
_ROWS_WITH_UNKNOWN_EFFECTS = 16
_UNDETERMINED = 10.0  # A standard error of a factor of e^10, under a log link.
_STEP = 0.05  # in standard errors


@dataclass(frozen=True)
class Uncertainty:
    model: StoredModel

    @cached_property
    def covariance(self) -> Floats:
        if not (size := len(self.model.covariance)):
            return np.broadcast_to(np.nan, [sum(own.joint_size for own in self.model.predictors.values())] * 2)
        lower = np.zeros((size, size))
        lower[np.tril_indices(size)] = [value for row in self.model.covariance for value in row]
        return lower + np.tril(lower, -1).T

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Where each predictor's coefficients lie in the covariance."""
        ends = np.cumsum([0, *(own.joint_size for own in self.model.predictors.values())]).tolist()
        return {name: slice(ends[k], ends[k + 1]) for k, name in enumerate(self.model.predictors)}

    def multiplier(self, level: float) -> float:
        """From Student's t, as the coefficients' p-values are."""
        summary = self.model.summary
        return float(special.stdtrit(max(summary.size - summary.df, 1), (1 + level) / 2))

    def is_undetermined(self, name: str) -> bool:
        """Whether the whole predictor rests on an edge or has run to a limit."""
        coefficients = self.model.coefficients_of(name)
        return bool(coefficients) and all(own.std_error is None for own in coefficients)

    def of_predictors(self, blocks: Sequence[Blocks], rows: Indices) -> Floats:
        """Each row's covariance of its linear predictors: (rows, predictors, predictors)."""
        predictors, spans = list(self.model.predictors.values()), list(self.spans.values())
        columns = [joint_columns(*pair, rows) for pair in zip(predictors, blocks, strict=True)]
        result = np.zeros((rows.size, len(spans), len(spans)))
        for j, (predictor, (_, smooths)) in enumerate(zip(predictors, blocks, strict=True)):
            half = 0.5 * columns[j] @ self.covariance[spans[j]]
            for block, fitted in zip(smooths, predictor.smooths, strict=True):
                if fitted.std_errors:
                    known, levels = block.values[rows], block.first[rows]
                    result[:, j, j] += 0.5 * (known[:, 0] * np.take(fitted.std_errors, levels)) ** 2
                    half += known * np.array(fitted.covariances)[levels] if fitted.covariances else 0
            for k, span in enumerate(spans):
                result[:, j, k] += (half[:, span] * columns[k]).sum(axis=1)
        return result + result.transpose(0, 2, 1)

    @cached_property
    def variances_of_log_sds(self) -> Floats:
        """For each predictor, that of the random effect whose spread is least well known."""
        variances = np.zeros(len(self.model.predictors))
        for k, predictor in enumerate(self.model.predictors.values()):
            variances[k] = max((own.log_sd_error**2 for own in predictor.smooths if own.sd), default=0)
        return np.minimum(variances, 1)  # Where the sd is next to 0, its logarithm has no normal error.


def joint_columns(predictor: StoredPredictor, blocks: Blocks, rows: Indices) -> Floats:
    """The rows' values in each column that the covariance covers."""
    linear, smooths = blocks
    splines = [block for block, fitted in zip(smooths, predictor.smooths, strict=True) if fitted.sd is None]
    return np.hstack([linear.columns[:, rows].T, *(block.dense(rows) for block in splines)])


def intervals(
    uncertainty: Uncertainty,
    blocks: Sequence[Blocks],
    population: Population,
    answered: tuple[Mask, Floats, Floats],
    level: float,
    report: Report,
) -> Intervals:
    """`answered` says which rows were scored, and gives the probabilities and the quantiles at them."""
    (usable, probabilities, quantiles), reach = answered, uncertainty.multiplier(level)
    result = Intervals(np.full((*population.theta.T.shape, 2), np.nan), np.full((*quantiles.shape, 2), np.nan))
    if not uncertainty.model.covariance or any(own.layout.shapes for own in uncertainty.model.predictors.values()):
        return result  # The covariance knows nothing of how the terms were chosen.
    lost = np.array([uncertainty.is_undetermined(name) for name in uncertainty.model.predictors])
    located = np.array([unlabelled(name)[0] == "mu" for name in uncertainty.model.predictors])
    scored, count = usable.nonzero()[0], len(lost)

    def part(rows: int, before: int, share: float) -> None:
        report((before + share * rows) / scored.size)

    size = max(1, _CELLS // (len(uncertainty.covariance) + 4 * count**2))
    size = min(size, _ROWS_WITH_UNKNOWN_EFFECTS) if population.sds.any() else size
    for start in range(0, scored.size, size):
        rows = scored[start : start + size]
        own, covariance = population.take(rows), uncertainty.of_predictors(blocks, rows)
        errors = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
        loose = lost | ((errors > _UNDETERMINED) & ~own.has_units)
        lower, upper = (
            own.moved(sign * reach * np.where(loose, np.nan, errors).T, 0 * own.sds).theta.T for sign in (-1, 1)
        )
        result.parameters[rows] = _in_order(lower, upper, own.theta.T)
        if isinstance(own, OfMixture):
            result.parameters[rows, -len(own.parts) :] = _weight_limits(own, covariance, loose, reach)
        # A shape at its limit is held there. The spread of an unknown effect has an error of its own.
        joint = np.zeros((rows.size, 2 * count, 2 * count))
        joint[:, :count, :count] = covariance * ~(loose[:, :, None] | loose[:, None, :])
        joint[:, range(count, 2 * count), range(count, 2 * count)] = (own.sds.T > 0) * uncertainty.variances_of_log_sds
        part(rows.size, start, 0 if probabilities.size else 1)
        if probabilities.size:
            limits = _quantile_limits(
                own, joint, probabilities, quantiles[rows], reach, partial(part, rows.size, start)
            )
            result.quantiles[rows] = np.where((loose & located).any(axis=1)[:, None, None], np.nan, limits)
    return result


def _quantile_limits(
    population: Population, covariance: Floats, probabilities: Floats, quantiles: Floats, reach: float, report: Report
) -> Floats:
    """The quantiles at the two points of the confidence ellipsoid that move the cdf most.

    To first order this is the delta method. Unlike that, it stays inside the support and works for counts.
    """
    support = population.support
    below_top = np.minimum(quantiles, population.known[0][:, None] - 1) if population.known else quantiles
    at = np.minimum(below_top, support.upper - 2 if support.whole else np.nextafter(support.upper, -np.inf))
    errors = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
    slopes = np.zeros((*quantiles.shape, errors.shape[1]))
    for k in np.flatnonzero(errors.any(axis=0)).tolist():
        step = _STEP * errors.T * (np.arange(errors.shape[1]) == k)[:, None]
        lower, upper = (
            population.moved(*np.split(sign * step, 2)).each(
                lambda own, rows: normal_score(*own.log_tails(at[rows])), at.shape[1]
            )
            for sign in (-1, 1)
        )
        slopes[..., k] = np.nan_to_num((upper - lower) / (2 * step[k, :, None]), posinf=0, neginf=0)
        report(0.3 * (k + 1) / errors.shape[1])
    direction = slopes @ covariance
    direction /= np.maximum(np.sqrt((direction * slopes).sum(axis=-1, keepdims=True)), 1e-300)
    limits = np.empty((*quantiles.shape, 2))
    for j in range(quantiles.shape[1]):
        for side, sign in enumerate((reach, -reach)):
            moved, p = population.moved(*np.split(sign * direction[:, j].T, 2)), probabilities[:, [j]]
            limits[:, [j], side] = moved.each(partial(_quantile, p), 1)
            report(0.3 + 0.7 * (j + 1) / quantiles.shape[1])
    return _in_order(limits[..., 0], limits[..., 1], quantiles)


def _weight_limits(population: OfMixture, covariance: Floats, loose: Mask, reach: float) -> Floats:
    """On the scale of each weight's own log odds."""
    weights, odds = np.exp(population.log_weights.T), slice(loose.shape[1] - len(population.odds), None)
    slopes = (np.eye(weights.shape[1]) - weights[:, None])[..., 1:] / np.maximum(1 - weights, 1e-300)[..., None]
    errors = np.sqrt(((slopes @ covariance[:, odds, odds]) * slopes).sum(axis=-1))
    errors[loose[:, odds].any(axis=1)] = np.nan
    return special.expit(special.logit(weights)[..., None] + reach * errors[..., None] * [-1, 1])


def _quantile(p: Floats, distribution: Distribution, _: Indices) -> Floats:
    return distribution.quantile(p)


def _in_order(lower: Floats, upper: Floats, estimate: Floats) -> Floats:
    """A link may fall as its predictor rises. An end that is out of range stays NaN."""
    falling = (lower > estimate) | (upper < estimate)
    lower, upper = np.where(falling, upper, lower), np.where(falling, lower, upper)
    return np.stack([np.minimum(lower, estimate), np.maximum(upper, estimate)], -1)
