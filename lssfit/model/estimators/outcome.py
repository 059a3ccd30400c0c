"""What an estimator that gives no standard errors returns."""

from dataclasses import dataclass

import numpy as np

from lssfit.errors import FitError, Notice
from lssfit.fitting.failures import unbounded
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.survey import SPIKE, survey
from lssfit.model.estimator_spec import EstimatorReport
from lssfit.model.sample import Sample
from lssfit.model.stored import StoredPredictor
from lssfit.model.summarising import summary_of
from lssfit.model.summary import Coefficient, SmoothSummary, Summary
from lssfit.numerics.arrays import Floats
from lssfit.numerics.threads import runs


@dataclass(frozen=True)
class Outcome:
    predictors: dict[str, StoredPredictor]
    smooths: dict[str, list[SmoothSummary]]
    likelihood: Likelihood
    etas: Floats  # as `likelihood` takes them; those that diagnostics should judge
    deviance: float
    iterations: int
    report: EstimatorReport
    warnings: tuple[Notice, ...] = ()

    def summary(self, sample: Sample) -> Summary:
        coefficients = {name: _coefficients(own) for name, own in self.predictors.items()}
        df = sum(float(np.count_nonzero(own.vector[1:]) + 1) for own in self.predictors.values())
        df += sum(each.df for own in self.smooths.values() for each in own)
        summary = summary_of(sample, self.deviance, df, self.iterations, self.warnings, coefficients, self.smooths)
        return summary.model_copy(update={"estimator": self.report})


def deviance_at(etas: Floats, likelihood: Likelihood, sample: Sample) -> float:
    found = survey(likelihood, ((rows, list(etas[:, rows])) for rows in runs(sample.rows.count)))
    if found.peak > SPIKE:
        raise unbounded(sample.rows.number(found.peak_row))
    if not np.isfinite(found.log_likelihood):
        raise FitError("not_converged", "The fit puts a parameter out of its range in some row. Use the default links.")
    return -2 * found.log_likelihood


def _coefficients(predictor: StoredPredictor) -> list[Coefficient]:
    estimates = predictor.vector.copy()
    estimates[0] -= estimates @ predictor.centres
    named = zip(predictor.layout.columns, estimates.tolist(), strict=True)
    return [Coefficient(name=name, estimate=own, std_error=None, p_value=None) for (_, name), own in named]
