"""A fitted model as versioned plain data. It holds no training rows."""

from functools import cached_property
from typing import Literal

import numpy as np

from lssfit.errors import Plain
from lssfit.formula.codings import Levels
from lssfit.formula.layout import Layout
from lssfit.model.spec import ModelSpec
from lssfit.model.summary import Summary
from lssfit.numerics.arrays import Floats


class StoredSmooth(Plain):
    coefficients: list[float]
    """Of a spline's B-splines, or of a random effect's levels."""

    sd: float | None = None
    """Of the distribution of random effects."""

    std_errors: list[float] | None = None
    """Of each random effect."""

    @cached_property
    def vector(self) -> Floats:
        return np.array(self.coefficients)


class StoredPredictor(Plain):
    layout: Layout
    centres: list[float]
    """Subtracted from the layout's columns, so that a covariate far from 0 costs no digits."""

    coefficients: list[float]
    smooths: list[StoredSmooth]
    """In the order of the layout's."""

    @cached_property
    def centre_column(self) -> Floats:
        return np.array(self.centres)[:, None]

    @cached_property
    def vector(self) -> Floats:
        return np.array(self.coefficients)


class StoredModel(Plain):
    format: Literal[1] = 1
    engine_version: str
    data_hash: str | None = None
    """Of the dataset, if the service fitted the model."""

    spec: ModelSpec
    response: str
    classes: Levels | None = None
    """Of a multinomial response that is text."""

    covariates: list[str]
    predictors: dict[str, StoredPredictor]
    """For each parameter that is not fixed."""

    covariance: list[list[float]]
    """The lower triangle, by rows. Predictor by predictor: its coefficients, then those of each of its splines."""

    summary: Summary
