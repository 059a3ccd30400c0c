"""A fit from start to finish."""

from collections.abc import Mapping

import numpy as np

from lssfit.errors import DataError, FitError, quoted
from lssfit.fitting.estimators.anchor import anchored
from lssfit.fitting.maximise import maximise
from lssfit.formula.syntax import label
from lssfit.model.adapting import fit_adaptively
from lssfit.model.columns import Built, Columns, build_columns
from lssfit.model.distribution import Single
from lssfit.model.estimates import Estimates
from lssfit.model.estimator_spec import Anchor, Boosting, EstimatorReport, Forest, Lasso, PathPoint, Robust
from lssfit.model.estimators.forest import fit_forest
from lssfit.model.estimators.outcome import Outcome
from lssfit.model.estimators.robust import fit_robustly
from lssfit.model.estimators.selecting import fit_by_selection
from lssfit.model.fitted import Fitted
from lssfit.model.mixture_fit import fit_mixture
from lssfit.model.mixture_summary import summarise_mixture
from lssfit.model.plan import Plan
from lssfit.model.posing import estimates_at, pose
from lssfit.model.sample import Sample
from lssfit.model.stored import StoredModel, StoredPredictor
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
        _check_response_varies(plan, sample)
        estimator, found = plan.spec.estimator, None
        if isinstance(estimator, Lasso | Boosting):
            return _of_outcome(plan, sample, fit_by_selection(plan, sample, estimator, report))
        if isinstance(estimator, Forest):
            return _of_outcome(plan, sample, fit_forest(plan, sample, estimator, report))
        most = plan.limits.max_formula_columns
        columns = build_columns(plan.formulas, sample.rows, most, {} if built is None else built)
        _check_enough_rows(sample, columns)
        if plan.mixture:
            mixed, estimates = fit_mixture(plan, sample, columns, report)
            summary = summarise_mixture(plan.spec.family, sample, mixed.parts, estimates)
            return Fitted.on(_stored(plan, sample, estimates.predictors(), estimates.covariance(), summary), sample)
        if plan.is_adaptive:
            return _of_estimates(plan, sample, fit_adaptively(plan, sample, columns, report), None)

        problem = pose(plan, sample, columns, report)
        if isinstance(estimator, Robust):
            problem, maximum, found = fit_robustly(problem, sample)
        elif isinstance(estimator, Anchor):
            anchors = build_columns({"the anchors": plan.anchors}, sample.rows, most, {})["the anchors"]
            maximum, gamma, path = anchored(problem, anchors.whitened.block.columns, estimator.gamma)
            points = [PathPoint(at=at, criterion=value) for at, value in path]
            found = EstimatorReport(kind="anchor", chosen=gamma, path=points)
        else:
            maximum = maximise(problem, near)
        estimates = estimates_at(maximum, problem, columns, sample, has_errors=not isinstance(estimator, Anchor))
        return _of_estimates(plan, sample, estimates, found)


def _of_estimates(plan: Plan, sample: Sample, estimates: Estimates, found: EstimatorReport | None) -> Fitted:
    summary = summarise(sample, estimates).model_copy(update={"estimator": found})
    model = _stored(plan, sample, estimates.predictors(), estimates.covariance(), summary)
    (likelihood,) = estimates.problem.likelihoods
    parameters = estimates.design.compact_predictors(estimates.maximum.theta, likelihood.recorded_parameters)
    return Fitted(model, sample, Single(sample.response.law, likelihood.as_columns(parameters)))


def _of_outcome(plan: Plan, sample: Sample, outcome: Outcome) -> Fitted:
    model = _stored(plan, sample, outcome.predictors, [], outcome.summary(sample))
    return Fitted(model, sample, Single(sample.response.law, outcome.likelihood.columns(list(outcome.etas))))


def _stored(
    plan: Plan, sample: Sample, predictors: dict[str, StoredPredictor], covariance: list[list[float]], summary: Summary
) -> StoredModel:
    return StoredModel(
        engine_version=VERSION,
        spec=plan.spec,
        response=plan.response.node.text,
        classes=sample.response.classes,
        covariates=plan.covariates,
        dates=sample.dates,
        predictors=predictors,
        covariance=covariance,
        summary=summary,
    )


def _check_enough_rows(sample: Sample, columns: dict[str, Columns]) -> None:
    coefficients = sum(len(own.layout.columns) for own in columns.values())
    if coefficients > sample.size:
        detail = f"The model has {coefficients:,} coefficients, more than it has rows to fit to ({sample.size:,.0f})."
        raise DataError("too_few_rows", f"{detail} Remove terms, or use the lasso `estimator`.")
    if not coefficients:
        raise DataError(
            "invalid_term", "The model has no fixed coefficient to estimate. Give a parameter an intercept."
        )


def _check_response_varies(plan: Plan, sample: Sample) -> None:
    y, name, support = sample.observed.y, quoted(label(plan.response.node)), plan.family.support
    if not sample.observed.exact.all() or np.ptp(y) or y.size < len(plan.formulas):
        return
    if support.has_mass(y[0]) and "mu" in plan.formulas and not y[0]:
        raise DataError("all_zero", f"{name} is 0 in every row used, so mu would be 0 and there is nothing to fit.")
    if not support.has_mass(y[0]) and "sigma" in plan.formulas:
        detail = f"The likelihood is unbounded: {name} is {y[0]:.10g} in every row used, so sigma would be 0."
        raise FitError("unbounded_likelihood", detail)
