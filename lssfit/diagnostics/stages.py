"""Crosses the stages of a measurement with those of a mixture's posterior, over the rows that it was fitted to."""

from typing import Self

import numpy as np
from pydantic import model_validator

from lssfit.diagnostics.splits import by_levels
from lssfit.errors import DataError, Plain, quoted
from lssfit.model.fitted import Fitted
from lssfit.model.staging import MOST_STAGES, Staging, measurements
from lssfit.numerics.arrays import Floats, sums_by


class CrossSpec(Staging):
    column: str | None = None
    """A column of the dataset that holds stages, in place of `measurement`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.column is None) == (self.measurement is None):
            raise ValueError("give one of `measurement` and `column`")
        return self


class StageRow(Plain):
    name: str
    counts: list[float]
    """The rows, or their weights, in each stage of the posterior."""

    lowest_posterior: float | None
    highest_posterior: float | None


class CrossTable(Plain):
    component: int
    posterior_stages: list[str]
    rows: list[StageRow]
    """One for each stage of the measurement."""

    unstaged: int
    """The rows that have no value in `column`."""


def row_measurements(fitted: Fitted) -> Floats:
    return measurements(fitted.sample.response.node, fitted.sample.rows)


def cross_table(fitted: Fitted, spec: CrossSpec) -> CrossTable:
    k = spec.position(len(fitted.model.summary.components or ()))
    if spec.measurement:
        codes, names = spec.measurement.of(row_measurements(fitted)), spec.measurement.labels
    else:
        levels = by_levels(fitted.sample.rows, str(spec.column))
        codes, names = levels.codes.astype(np.intp), levels.labels
        if len(names) > MOST_STAGES:
            detail = (
                f"{quoted(levels.column)} has {len(names):,} values, and there may be {MOST_STAGES} stages at most."
            )
            raise DataError("too_many_levels", detail)
    posterior, weights, rows = fitted.posterior[:, k], fitted.sample.weights, []
    for code, name in enumerate(names):
        own = posterior[codes == code]
        counts = sums_by(
            spec.posterior.of(own), None if weights is None else weights[codes == code], len(spec.posterior.labels)
        )
        lowest, highest = (own.min(), own.max()) if own.size else (None, None)
        rows.append(StageRow(name=name, counts=counts.tolist(), lowest_posterior=lowest, highest_posterior=highest))
    return CrossTable(
        component=k + 1, posterior_stages=spec.posterior.labels, rows=rows, unstaged=int((codes < 0).sum())
    )
