"""A fit from start to finish."""

import numpy as np

from lssfit.errors import DataError, FitError, quoted
from lssfit.families.links import IDENTITY
from lssfit.families.restricted import Truncated
from lssfit.fitting.design import Design
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximise import maximise
from lssfit.fitting.maximum import Maximum
from lssfit.formula.syntax import label
from lssfit.model.columns import Built, Columns, build_columns
from lssfit.model.distribution import Single
from lssfit.model.estimates import Estimates
from lssfit.model.fitted import Fitted
from lssfit.model.plan import Plan
from lssfit.model.sample import Sample
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Number
from lssfit.numerics.threads import one_blas_thread
from lssfit.progress import Report, unreported
from lssfit.version import VERSION


def fit_sample(plan: Plan, sample: Sample, report: Report = unreported, built: Built | None = None) -> Fitted:
    """Fits to the same rows can share their columns through `built`."""
    # The solver tries points that overflow, and turns back from them.
    with np.errstate(all="ignore"), one_blas_thread():
        columns = build_columns(
            plan.formulas, sample.rows, plan.limits.max_formula_columns, {} if built is None else built
        )
        _check_enough_data(plan, sample, columns)
        likelihood = likelihood_of(sample, centred="mu" in columns and columns["mu"].layout.intercept)
        design = Design([own.predictor for own in columns.values()], sample.rows.count, plan.limits.max_coefficients)
        maximum = maximise(design, likelihood, sample.rows.number, report)
        estimates = Estimates(sample, likelihood, list(columns.values()), design, maximum)
        model = StoredModel(
            engine_version=VERSION,
            spec=plan.spec,
            response=plan.response.node.text,
            classes=sample.response.classes,
            covariates=plan.covariates,
            predictors=estimates.predictors(),
            covariance=estimates.covariance(),
            summary=estimates.summary(),
        )
        theta = [
            np.reshape(own, (-1, 1)) for own in (*_parameters(design, likelihood, maximum), *sample.observed.known)
        ]
        return Fitted(model, sample, Single(plan.response.law, theta))


def _parameters(design: Design, likelihood: Likelihood, maximum: Maximum) -> list[Number]:
    etas = [
        eta[0] if own.constant else eta
        for eta, own in zip(design.predict(maximum.theta), design.predictors, strict=True)
    ]
    mu, *others = likelihood.parameters(etas)
    return [mu + likelihood.origin, *others]


def _check_enough_data(plan: Plan, sample: Sample, columns: dict[str, Columns]) -> None:
    coefficients = sum(len(own.layout.columns) for own in columns.values())
    if coefficients > sample.size:
        detail = f"The model has {coefficients:,} coefficients, more than it has rows to fit to ({sample.size:,.0f})."
        raise DataError("too_few_rows", detail)
    if not coefficients:
        raise DataError(
            "invalid_term", "The model has no fixed coefficient to estimate. Give a parameter an intercept."
        )
    y, name, support = sample.observed.y, quoted(label(plan.response.node)), plan.family.support
    if not sample.observed.exact.all() or np.ptp(y):
        return
    if support.has_mass(y[0]) and "mu" in columns and not y[0]:
        raise DataError("all_zero", f"{name} is 0 in every row used, so mu would be 0 and there is nothing to fit.")
    if not support.has_mass(y[0]) and "sigma" in columns:
        detail = f"The likelihood is unbounded: {name} is {y[0]:.10g} in every row used, so sigma would be 0."
        raise FitError("unbounded_likelihood", detail)


def likelihood_of(sample: Sample, *, centred: bool) -> Likelihood:
    """With `centred`, mu has an intercept. A response far from 0 then costs no digits, if mu is a pure location."""
    response = sample.response
    family, law, fixed = response.family, response.law, response.spec.fixed
    shiftable = family.law.shifts_with_mu and family.parameters["mu"].link is IDENTITY and "mu" not in fixed
    origin = float(sample.observed.y.mean()) if centred and shiftable else 0.0
    ends = (law.ends[0] - origin, law.ends[1] - origin) if isinstance(law, Truncated) else None
    return Likelihood(family, sample.observed.shifted(origin), sample.weights, fixed, ends, origin)
