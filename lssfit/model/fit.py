"""A fit from start to finish."""

from collections.abc import Mapping

import numpy as np

from lssfit.errors import DataError, FitError, quoted
from lssfit.fitting.design import Design
from lssfit.fitting.maximise import maximise
from lssfit.fitting.problem import OneFamily
from lssfit.formula.syntax import label
from lssfit.model.columns import Built, Columns, build_columns
from lssfit.model.distribution import Single
from lssfit.model.estimates import Assembly, Estimates
from lssfit.model.fitted import Fitted
from lssfit.model.mixture_fit import fit_mixture
from lssfit.model.mixture_summary import summarise_mixture
from lssfit.model.plan import Plan
from lssfit.model.sample import Sample
from lssfit.model.stored import StoredModel
from lssfit.model.summarising import summarise
from lssfit.model.summary import Summary
from lssfit.numerics.arrays import Floats
from lssfit.numerics.threads import one_blas_thread
from lssfit.progress import Report, unreported
from lssfit.version import VERSION


def fit_sample(
    plan: Plan,
    sample: Sample,
    report: Report = unreported,
    built: Built | None = None,
    near: Mapping[str, Floats] | None = None,
) -> Fitted:
    """Fits to the same rows can share their columns through `built`. `near` is a similar fit's `as_start`."""
    # The solver tries points that overflow, and turns back from them.
    with np.errstate(all="ignore"), one_blas_thread():
        limits = plan.limits
        columns = build_columns(plan.formulas, sample.rows, limits.max_formula_columns, {} if built is None else built)
        _check_enough_data(plan, sample, columns)
        if plan.mixture:
            problem, estimates = fit_mixture(plan, sample, columns, report)
            summary = summarise_mixture(plan.spec.family, sample, problem.parts, estimates)
            return Fitted.on(_stored(plan, sample, estimates, summary), sample)

        likelihood = sample.likelihood(centred="mu" in columns and columns["mu"].layout.intercept)
        design = Design([own.predictor for own in columns.values()], sample.rows.count, limits.max_coefficients)
        family = OneFamily(design=design, likelihood=likelihood, row_number=sample.rows.number, report=report)
        assemblies = {
            name: Assembly(own, [k], likelihood.origin * (name == "mu"))
            for k, (name, own) in enumerate(columns.items())
        }
        estimates = Estimates(family, maximise(family, near), assemblies, sample.size)
        etas = zip(design.predict(estimates.maximum.theta), design.predictors, strict=True)
        mu, *others = likelihood.parameters([eta[0] if own.constant else eta for eta, own in etas])
        theta = [np.reshape(own, (-1, 1)) for own in (mu + likelihood.origin, *others, *sample.observed.known)]
        model = _stored(plan, sample, estimates, summarise(sample, estimates))
        return Fitted(model, sample, Single(plan.response.law, theta))


def _stored(plan: Plan, sample: Sample, estimates: Estimates, summary: Summary) -> StoredModel:
    return StoredModel(
        engine_version=VERSION,
        spec=plan.spec,
        response=plan.response.node.text,
        classes=sample.response.classes,
        covariates=plan.covariates,
        predictors=estimates.predictors(),
        covariance=estimates.covariance(),
        summary=summary,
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
    y, name, support = sample.observed.y, quoted(label(plan.response.node)), plan.family.support
    if not sample.observed.exact.all() or np.ptp(y):
        return
    if support.has_mass(y[0]) and "mu" in columns and not y[0]:
        raise DataError("all_zero", f"{name} is 0 in every row used, so mu would be 0 and there is nothing to fit.")
    if not support.has_mass(y[0]) and "sigma" in columns:
        detail = f"The likelihood is unbounded: {name} is {y[0]:.10g} in every row used, so sigma would be 0."
        raise FitError("unbounded_likelihood", detail)
