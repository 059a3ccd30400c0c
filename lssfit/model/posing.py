"""Sets one family's rows and columns out for the solver, and reads its answer."""

from collections.abc import Mapping

from lssfit.fitting.design import Design
from lssfit.fitting.maximum import Maximum
from lssfit.fitting.problem import OneFamily
from lssfit.model.columns import Columns
from lssfit.model.estimates import Assembly, Estimates
from lssfit.model.plan import Plan
from lssfit.model.sample import Sample
from lssfit.progress import Report


def pose(plan: Plan, sample: Sample, columns: Mapping[str, Columns], report: Report) -> OneFamily:
    likelihood = sample.likelihood(centred="mu" in columns and columns["mu"].layout.intercept)
    design = Design([own.predictor for own in columns.values()], sample.rows.count, plan.limits.max_coefficients)
    return OneFamily(design=design, likelihood=likelihood, row_number=sample.rows.number, report=report)


def estimates_at(
    maximum: Maximum, problem: OneFamily, columns: Mapping[str, Columns], sample: Sample, *, has_errors: bool = True
) -> Estimates:
    origin = problem.likelihood.origin
    assemblies = {name: Assembly(own, [k], origin * (name == "mu")) for k, (name, own) in enumerate(columns.items())}
    return Estimates(problem, maximum, assemblies, sample.size, has_errors)
