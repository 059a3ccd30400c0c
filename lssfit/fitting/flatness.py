"""Directions in which the likelihood has levelled off, so that a parameter runs to a limit or is not determined."""

from dataclasses import dataclass

import numpy as np

from lssfit.fitting.design import Design
from lssfit.fitting.maximum import Maximum
from lssfit.numerics.arrays import Floats

# A standard error of this many units in a row's predictor: a factor of e^50 under a log link.
_UNDETERMINED = 50.0


@dataclass(frozen=True)
class Flatness:
    covariance: Floats  # The part of the unpenalised coefficients' covariance that these directions make up.
    drift: float  # How far the most affected row's predictor has moved from its start, in units.
    rows: int  # How many rows are affected.


def flatness(
    design: Design, maximum: Maximum, covariance: Floats, predictor: int, mean_weight: float
) -> Flatness | None:
    """`covariance` is that of the predictor's unpenalised coefficients."""
    piece, unit = design.linear(predictor), maximum.units[predictor]
    threshold = (_UNDETERMINED * unit) ** 2 / mean_weight
    if np.trace(covariance) * design.rows < threshold:  # No row can reach it.
        return None
    columns = design.predictors[predictor].linear.columns
    variances, directions = np.linalg.eigh(covariance)
    suspect = variances * design.rows >= threshold
    variances, directions = variances[suspect], directions[:, suspect]
    by_row = variances[:, None] * (directions.T @ columns) ** 2
    flat = by_row.max(axis=1) > threshold
    if not flat.any():
        return None
    row_variance = by_row[flat].sum(axis=0)
    drift = columns[:, row_variance.argmax()] @ (maximum.theta - maximum.start)[piece.own] / unit
    part = (directions[:, flat] * variances[flat]) @ directions[:, flat].T
    return Flatness(part, float(drift), int((row_variance > threshold).sum()))
