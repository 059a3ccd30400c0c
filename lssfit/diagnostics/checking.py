"""Takes from the rows all that a model must keep to be judged after they have gone."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from lssfit.diagnostics.q_statistics import usual_ranges
from lssfit.diagnostics.r_squared import Marginal, pseudo_r2
from lssfit.diagnostics.residuals import Residuals
from lssfit.diagnostics.shapes import shape_of, shapes_by
from lssfit.diagnostics.splits import glance, split
from lssfit.diagnostics.worm import Worm
from lssfit.errors import DataError
from lssfit.formula.codings import Factor, Linear
from lssfit.formula.syntax import Name
from lssfit.model.checks import Checks, Coverage, Extent, Ranges
from lssfit.model.fit import fit_sample
from lssfit.model.fitted import Fitted, checksum, identify
from lssfit.model.plan import Plan
from lssfit.model.sample import select_rows
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Floats
from lssfit.numerics.threads import in_threads, using_cores
from lssfit.progress import Report, unreported
from lssfit.tables.table import Numeric, Table, Text

CENTILES = (0.4, 2, 3, 10, 25, 50, 75, 90, 97, 98, 99.6)
MOST_COVARIATES = 6
MOST_LEVELS = 50


def fit_and_check(plan: Plan, table: Table, cores: int = 1, report: Report = unreported) -> StoredModel:
    with np.errstate(all="ignore"), using_cores(cores):
        sample = select_rows(plan, table)
        tasks: list[Callable[[], Any]] = [partial(fit_sample, plan, sample, report)]
        tasks += [partial(Marginal.of, sample)] if plan.variables else []
        fitted, *marginal = in_threads(tasks, sample.rows.count)
    return checked(fitted, cores, *marginal)


def checked(fitted: Fitted, cores: int = 1, marginal: Marginal | None = None) -> StoredModel:
    with np.errstate(all="ignore"), using_cores(cores):
        residuals = Residuals.of(fitted)
        tasks: dict[str, Callable[[], Any]] = {
            "r2": partial(pseudo_r2, fitted, residuals.rows, marginal),
            "by_covariate": partial(_by_covariates, fitted, residuals),
            "ordered": partial(_from_order, residuals),
            "identity": partial(identify, fitted.sample),
            "extents": partial(_extents, fitted),
        }
        parts = dict(zip(tasks, in_threads(list(tasks.values()), residuals.values.size), strict=True))
        independent, positive = _independent(fitted, residuals), bool(fitted.sample.recorded.min() > 0)
        checks = Checks(
            independent=independent,
            positive=positive,
            residuals=shape_of(residuals.values),
            **parts.pop("ordered"),
            **parts,
        )
    return fitted.model.model_copy(update={"checks": checks})


def _independent(fitted: Fitted, residuals: Residuals) -> float:
    """Whole weights may be a survey's. They are surely counts only in a table: of a count, by factors."""
    sample, codings = fitted.sample, fitted.model.sources
    if fitted.groups is not None:
        return float(fitted.groups.max() + 1)
    if sample.weights is None or (not sample.dense.any() and all(isinstance(own, Factor) for own in codings)):
        return residuals.values.size
    return min(residuals.values.size, float(sample.weights.sum() ** 2 / (sample.weights @ sample.weights)))


def _from_order(residuals: Residuals) -> dict[str, Any]:
    worm = Worm(np.sort(residuals.values))
    covered = coverage(worm.observed, CENTILES)
    return {"filliben": worm.filliben, "outside": worm.outside, "stretches": worm.stretches, "coverage": covered}


def coverage(in_order: Floats, centiles: Sequence[float]) -> list[Coverage]:
    """From the sorted residuals."""
    shares = 100 * in_order.searchsorted(special.ndtri(np.divide(centiles, 100)), side="right") / in_order.size
    return [Coverage(centile=own, below=share) for own, share in zip(centiles, shares.tolist(), strict=True)]


def ranges_by(fitted: Fitted, residuals: Residuals, column: str, ranges: int | None = None) -> Ranges:
    ranges = ranges or usual_ranges(fitted.model, column, residuals.values.size)
    return shapes_by(split(fitted.sample.rows, column, ranges, MOST_LEVELS).take(residuals.rows), residuals.values)


def _by_covariates(fitted: Fitted, residuals: Residuals) -> list[Ranges]:
    found = []
    for column in fitted.model.fixed_covariates[:MOST_COVARIATES]:
        try:
            found.append(ranges_by(fitted, residuals, column))
        except DataError:
            continue
    return [own for own in found if len(own.ranges) > 1]


def _extents(fitted: Fitted) -> dict[str, Extent]:
    rows, extents = fitted.sample.rows, {}
    for name in fitted.model.fixed_covariates:
        if isinstance(column := rows.table.columns[name], Text):
            extents[Name(name).text] = Extent(
                checksum=checksum(column), typical=column.levels[np.bincount(column.codes).argmax()]
            )
        else:
            extents[Name(name).text] = _extent(column.values)
    for coding in fitted.model.sources:
        if isinstance(coding, Linear) and len(coding.columns_used) > 1:
            extents[coding.expression] = _extent(rows.numbers(coding.expression))
    return extents


def _extent(values: Floats) -> Extent:
    """Rounded, since each number is one person's cell, and inwards, where the formula is known to be defined."""
    some = np.sort(glance(values))
    typical, low, high = np.clip([some[some.size // 2], values.min(), values.max()], -1e300, 1e300).tolist()
    digits = 3 - math.floor(math.log10(max(high - low or abs(low), 1e-300)))
    step = 10.0**-digits * (high > low)
    low, high = (
        round(low + step * (round(low, digits) < low), digits),
        round(high - step * (round(high, digits) > high), digits),
    )
    typical = min(max(round(typical, digits), low), high)
    return Extent(checksum=checksum(Numeric(values)), typical=typical, lowest=low, highest=high)
