"""A rough idea of how long a fit will take, good to a factor of ten or so."""

from lssfit.formula.variables import SPLINES
from lssfit.model.plan import Plan

_SECONDS_PER_UNIT = 3e-7
_ROWS_OF_OVERHEAD = 2_000
_FOR_INTERVALS = 5
_SMOOTHS = {"te": 10, "pbm": 5, "fp": 3, "lo": 10, "pcat": 3, "tr": 10, "nn": 100}
_FOR_ESTIMATORS = {"lasso": 5, "boosting": 100, "robust": 15, "anchor": 20, "forest": 100}


def likely_seconds(plan: Plan, rows: int) -> float:
    units = 0.0
    for formula in plan.formulas.values():
        smooths = sum(_SMOOTHS.get(own.kind, own.kind in (*SPLINES, "random")) for own in formula.variables)
        units += len(plan.formulas) / 2 + len(formula.terms) / 4 + 4 * smooths
    if plan.spec.censoring or plan.spec.truncation or plan.spec.resolution:
        units *= _FOR_INTERVALS
    if plan.spec.estimator:
        units *= _FOR_ESTIMATORS[plan.spec.estimator.kind]
    if plan.mixture:
        units *= len(plan.mixture.responses) ** 2 / 2 * plan.mixture.starts(max(rows, 1))
    return _SECONDS_PER_UNIT * units * plan.family.searches * (rows + _ROWS_OF_OVERHEAD)
