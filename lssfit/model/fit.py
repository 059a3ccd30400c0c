"""A fit from start to finish."""

import numpy as np

from lssfit.errors import DataError, FitError, quoted
from lssfit.families.domains import REALS
from lssfit.families.links import IDENTITY
from lssfit.fitting.design import Design
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximise import maximise
from lssfit.formula.syntax import label
from lssfit.model.columns import Columns, build_columns
from lssfit.model.estimates import Estimates
from lssfit.model.plan import Plan
from lssfit.model.sample import Sample, select_rows
from lssfit.model.stored import StoredModel
from lssfit.numerics.threads import one_blas_thread
from lssfit.progress import Report, unreported
from lssfit.tables.table import Table
from lssfit.version import VERSION


def fit_plan(plan: Plan, table: Table, report: Report = unreported) -> StoredModel:
    """`table` needs only the plan's columns."""
    # The solver tries points that overflow, and turns back from them.
    with np.errstate(all="ignore"), one_blas_thread():
        sample = select_rows(plan, table)
        columns = build_columns(plan.formulas, sample.rows, plan.limits.max_formula_columns)
        _check_enough_data(plan, sample, columns)
        origin = _origin(plan, sample, columns)
        likelihood = Likelihood(plan.family, sample.y - origin, sample.weights, plan.spec.fixed, origin)
        design = Design([own.predictor for own in columns.values()], sample.rows.count, plan.limits.max_coefficients)
        maximum = maximise(design, likelihood, sample.rows.number, report)
        estimates = Estimates(sample, likelihood, list(columns.values()), design, maximum)
        return StoredModel(
            engine_version=VERSION,
            spec=plan.spec,
            response=plan.response.text,
            covariates=plan.covariates,
            predictors=estimates.predictors(),
            covariance=estimates.covariance(),
            summary=estimates.summary(),
        )


def _check_enough_data(plan: Plan, sample: Sample, columns: dict[str, Columns]) -> None:
    coefficients = sum(len(own.layout.columns) for own in columns.values())
    if coefficients > sample.size:
        detail = f"The model has {coefficients:,} coefficients, more than it has rows to fit to ({sample.size:,.0f})."
        raise DataError("too_few_rows", detail)
    if not coefficients:
        raise DataError(
            "invalid_term", "The model has no fixed coefficient to estimate. Give a parameter an intercept."
        )
    if plan.family.support.whole and "mu" in columns and not sample.y.any():
        detail = f"{quoted(label(plan.response))} is 0 in every row used, so mu would be 0 and there is nothing to fit."
        raise DataError("all_zero", detail)
    if not plan.family.support.whole and "sigma" in columns and np.ptp(sample.y) == 0:
        raise FitError(
            "unbounded_likelihood",
            f"The likelihood is unbounded: {quoted(label(plan.response))} is {sample.y[0]:.10g} in every row used,"
            " so sigma would be 0.",
        )


def _origin(plan: Plan, sample: Sample, columns: dict[str, Columns]) -> float:
    """Centres the response where mu is a pure location, so that a response far from 0 costs no digits."""
    shiftable = plan.family.support is REALS and plan.family.parameters["mu"].link is IDENTITY
    return float(sample.y.mean()) if shiftable and "mu" in columns and columns["mu"].layout.intercept else 0.0
