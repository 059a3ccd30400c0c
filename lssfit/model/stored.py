"""A fitted model as versioned plain data. It holds no training rows."""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from lssfit.errors import DataError, Plain
from lssfit.families import find_family
from lssfit.families.binomial import Multinomial
from lssfit.fitting.mixture.parts import WEIGHT, label, unlabelled
from lssfit.formula.codings import Factor, Levels, Linear
from lssfit.formula.layout import INTERCEPT, Layout
from lssfit.formula.syntax import Name
from lssfit.model.checks import Checks
from lssfit.model.choices import component_spec, linked_family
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

    @property
    def terms_in_use(self) -> list[str]:
        """The fixed terms and splines that are not 0 throughout, as those that a lasso leaves out are."""
        terms = [term for (term, _), value in zip(self.layout.columns, self.coefficients, strict=True) if value]
        smooths = zip(self.layout.smooths, self.smooths, strict=True)
        terms += [own.label for own, fitted in smooths if fitted.sd is None and fitted.vector.any()]
        return list(dict.fromkeys(term for term in terms if term != INTERCEPT))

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
    dates: list[str] = Field(default_factory=list)
    """The columns that held dates, and so may in a row to score."""

    predictors: dict[str, StoredPredictor]
    """For each parameter that is not fixed. In a mixture, for each of each component, and then for the weights."""

    covariance: list[list[float]]
    """The lower triangle, by rows. Predictor by predictor: its coefficients, then those of each of its splines.

    Empty if the estimator has no standard errors.
    """

    summary: Summary
    checks: Checks | None = None
    rivals: list[StoredModel] = Field(default_factory=list, max_length=MOST_RIVALS)
    """The next best of the family search that this model won, to be drawn beside it."""

    @property
    def checked(self) -> Checks:
        if self.checks is None:
            raise DataError("no_diagnostics", "The model's file has no diagnostics. Fit the model again.")
        return self.checks

    @property
    def component_specs(self) -> list[ModelSpec]:
        """In the order of the components. A model that is no mixture has just its own."""
        return [component_spec(self.spec, own.family) for own in self.summary.components or ()] or [self.spec]

    @property
    def title(self) -> str:
        families = [own.family for own in self.component_specs]
        return f"{len(families)} × {families[0]}" if families[1:] and len(set(families)) == 1 else " + ".join(families)

    @property
    def description(self) -> str:
        return ". ".join(f"{name}: {find_family(name).title}" for name in dict.fromkeys(self.spec.families))

    def link_of(self, predictor: str) -> str:
        name, k = unlabelled(predictor)
        return "logit" if name == WEIGHT else linked_family(self.component_specs[k or 0]).parameters[name].link.name

    def scale_of(self, predictor: str) -> str:
        """What a linear predictor stands for."""
        if unlabelled(predictor)[0] == WEIGHT:
            return f"log({predictor} / {label(WEIGHT, 0)})"
        return predictor if (link := self.link_of(predictor)) == "identity" else f"{link}({predictor})"

    @property
    def parameter_names(self) -> list[str]:
        """Those of a mixture are like `mu[2]`, and end with its weights."""
        if not self.spec.mixture:
            return list(find_family(self.spec.family).parameters)
        families = [find_family(own.family) for own in self.component_specs]
        names = [label(name, k) for k, family in enumerate(families) for name in family.parameters]
        return names + [label(WEIGHT, k) for k in range(len(families))]

    @property
    def is_multinomial(self) -> bool:
        return isinstance(find_family(self.spec.family).law, Multinomial)

    @property
    def fixed_covariates(self) -> list[str]:
        """All but those that only group random effects. Smoothed ones come first."""
        layouts = [predictor.layout for predictor in self.predictors.values()]
        parts = [*(own for layout in layouts for own in layout.splines), *self.sources]
        offsets = [name for layout in layouts for name in sorted(layout.offset_columns)]
        return list(dict.fromkeys([*(name for part in parts for name in part.columns_used), *offsets]))

    @property
    def sources(self) -> list[Linear | Factor]:
        return [own for predictor in self.predictors.values() for own in predictor.layout.sources]

    @property
    def factors(self) -> list[Factor]:
        return [own for own in self.sources if isinstance(own, Factor)]

    @property
    def numeric_covariates(self) -> list[str]:
        categorical = {name for own in self.factors for name in own.columns_used}
        return [name for name in self.fixed_covariates if name not in categorical]

    def takes_log_of(self, column: str) -> bool:
        """Whether every term in a column is in its logarithm, so that it is best drawn on that scale."""
        used = {own.expression for own in self.sources if column in own.columns_used}
        return used <= {f"{log}({Name(column).text})" for log in ("log", "log2", "log10")} and bool(used)

    def coefficients_of(self, predictor: str) -> list[Coefficient]:
        """With those that it shares, in the order of its columns."""
        name, k = unlabelled(predictor)
        if k is None or not self.summary.components:
            return self.summary.coefficients.get(name, [])
        component = self.summary.components[k]
        listed = [*self.summary.coefficients.get(name, ()), *component.coefficients.get(name, component.mixing)]
        by_name = {own.name: own for own in listed}
        return [by_name[column] for _, column in self.predictors[predictor].layout.columns if column in by_name]

    def smooths_of(self, predictor: str) -> list[SmoothSummary]:
        name, k = unlabelled(predictor)
        own = self.summary.components[k].smooths.get(name, []) if k is not None and self.summary.components else []
        return self.summary.smooths.get(name, []) + own

    def owner(self, predictor: str, term: str) -> str | None:
        """What to list a term under. One that a mixture's components share is listed once, under the parameter."""
        name, k = unlabelled(predictor)
        layout = self.predictors[predictor].layout
        columns = [column for own, column in layout.columns if own == term]
        columns += [own.name for own in layout.smooths if own.label == term] or [term]
        shared = [*self.summary.coefficients.get(name, ()), *self.summary.smooths.get(name, ())]
        if k is None or all(own.name != columns[0] for own in shared):
            return predictor
        return None if k else name

    def df_on(self, parameter: str, column: str) -> float:
        """What a parameter spends on following a column alone, with its intercept. Of a mixture, its first part's."""
        key = next((key for key in self.predictors if unlabelled(key)[0] == parameter), None)
        if key is None:
            return 0
        layout = self.predictors[key].layout
        own = {part.label for part in (*layout.codings, *layout.splines) if part.columns_used == [column]}
        smooth = sum(fitted.df for fitted in self.smooths_of(key) if fitted.name in own)
        return layout.intercept + sum(term in own for term, _ in layout.columns) + smooth
