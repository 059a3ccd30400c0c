"""The covariance of the coefficients that a fit reports."""

import numpy as np
from scipy.linalg import block_diag

from lssfit.errors import Plain
from lssfit.model.confidence import Uncertainty
from lssfit.model.stored import StoredModel


class CoefficientName(Plain):
    parameter: str
    name: str


class Covariance(Plain):
    coefficients: list[CoefficientName]
    matrix: list[list[float | None]]
    """In the units of the data. A coefficient that has no standard error has a row and a column of nulls."""


def covariance(model: StoredModel) -> Covariance:
    uncertainty, names, positions, transforms, valid = Uncertainty(model), [], list[int](), [], []
    for parameter, predictor in model.predictors.items():
        size, owners = (
            len(predictor.coefficients),
            [model.owner(parameter, term) for term, _ in predictor.layout.columns],
        )
        uncentring = np.eye(size)
        if predictor.layout.intercept:
            uncentring[0] -= predictor.centres
        transforms.append(uncentring[np.array([owner is not None for owner in owners], dtype=bool)])
        positions += range(uncertainty.spans[parameter].start, uncertainty.spans[parameter].start + size)
        listed = [(owner, own) for owner, own in zip(owners, model.coefficients_of(parameter), strict=True) if owner]
        names += [CoefficientName(parameter=owner, name=own.name) for owner, own in listed]
        valid += [own.std_error is not None for _, own in listed]
    transform = block_diag(*transforms)
    matrix = transform @ uncertainty.covariance[np.ix_(positions, positions)] @ transform.T
    known = np.where(np.outer(valid, valid), (matrix + matrix.T) / 2, np.array(None))
    return Covariance(coefficients=names, matrix=known.tolist())
