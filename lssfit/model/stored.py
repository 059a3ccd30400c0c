"""A fitted model as versioned plain data. It holds no training rows."""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from lssfit.errors import DataError, Plain
from lssfit.families import find_family
from lssfit.families.binomial import Multinomial
from lssfit.formula.codings import Learnt, Levels
from lssfit.formula.layout import Layout
from lssfit.formula.parser import parse_expression
from lssfit.formula.smooths import PSpline
from lssfit.formula.syntax import column_names
from lssfit.model.checks import Checks
from lssfit.model.choices import linked_family
from lssfit.model.spec import ModelSpec
from lssfit.model.summary import Coefficient, SmoothSummary, Summary
from lssfit.numerics.arrays import Floats

MOST_RIVALS = 3


class StoredSmooth(Plain):
    coefficients: list[float]
    """Of a spline's B-splines, or of a random effect's levels."""

    sd: float | None = None
    """Of the distribution of random effects."""

    std_errors: list[float] | None = None
    """Of each random effect."""

    covariances: list[list[float]] | None = None
    """Of each random effect with the coefficients of the model's `covariance`. Left out if there are very many."""

    @cached_property
    def vector(self) -> Floats:
        return np.array(self.coefficients)

    @cached_property
    def log_sd_error(self) -> float:
        """From the information in the levels, each of which counts by the square of what is left after shrinking."""
        kept = np.maximum(1 - (np.array(self.std_errors or []) / (self.sd or 1)) ** 2, 0)
        return float(max(2 * kept @ kept, 1e-6) ** -0.5)


class StoredPredictor(Plain):
    layout: Layout
    centres: list[float]
    """Subtracted from the layout's columns, so that a covariate far from 0 costs no digits."""

    coefficients: list[float]
    smooths: list[StoredSmooth]
    """In the order of the layout's."""

    @property
    def joint_size(self) -> int:
        """How many of its coefficients are in the model's covariance."""
        return len(self.coefficients) + sum(len(own.coefficients) for own in self.smooths if own.sd is None)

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
    checks: Checks | None = None
    rivals: list["StoredModel"] = Field(default_factory=list, max_length=MOST_RIVALS)
    """The next best of the family search that this model won, to be drawn beside it."""

    @property
    def checked(self) -> Checks:
        if self.checks is None:
            raise DataError("no_diagnostics", "The model's file has no diagnostics. Fit the model again.")
        return self.checks

    @property
    def title(self) -> str:
        return self.summary.family

    @property
    def description(self) -> str:
        return f"{self.title}: {find_family(self.spec.family).title}"

    def link_of(self, predictor: str) -> str:
        return linked_family(self.spec).parameters[predictor].link.name

    @property
    def parameter_names(self) -> list[str]:
        return list(find_family(self.spec.family).parameters)

    @property
    def is_multinomial(self) -> bool:
        return isinstance(find_family(self.spec.family).law, Multinomial)

    @property
    def fixed_covariates(self) -> list[str]:
        """All but those that only group random effects. Smoothed ones come first."""
        layouts = [predictor.layout for predictor in self.predictors.values()]
        parts: list[Learnt] = [own for layout in layouts for own in layout.smooths if isinstance(own, PSpline)]
        parts += [own for layout in layouts for own in layout.codings]
        offsets = [name for layout in layouts for own in layout.offsets for name in column_names(parse_expression(own))]
        return list(dict.fromkeys([*(name for part in parts for name in part.columns_used), *offsets]))

    def coefficients_of(self, predictor: str) -> list[Coefficient]:
        return self.summary.coefficients[predictor]

    def smooths_of(self, predictor: str) -> list[SmoothSummary]:
        return self.summary.smooths[predictor]

    def df_on(self, parameter: str, column: str) -> float:
        """What a parameter spends on following a column alone, with its intercept."""
        if (predictor := self.predictors.get(parameter)) is None:
            return 0
        layout = predictor.layout
        own = {coding.label for coding in layout.codings if coding.columns_used == [column]}
        smooth = sum(fitted.df for fitted in self.smooths_of(parameter) if fitted.name in own)
        return layout.intercept + sum(term in own for term, _ in layout.columns) + smooth
