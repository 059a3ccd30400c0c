"""A rough idea of how long a fit will take, good to a factor of ten or so."""

from lssfit.model.plan import Plan

_SECONDS_PER_UNIT = 3e-7
_ROWS_OF_OVERHEAD = 2_000
_FOR_INTERVALS = 5


def likely_seconds(plan: Plan, rows: int) -> float:
    units = 0.0
    for formula in plan.formulas.values():
        smooths = sum(variable.kind in ("pb", "random") for variable in formula.variables)
        units += len(plan.formulas) / 2 + len(formula.terms) / 4 + 4 * smooths
    if plan.spec.censoring or plan.spec.truncation or plan.spec.resolution:
        units *= _FOR_INTERVALS
    if plan.mixture:
        units *= len(plan.mixture.responses) ** 2 / 2 * plan.mixture.starts(max(rows, 1))
    return _SECONDS_PER_UNIT * units * plan.family.searches * (rows + _ROWS_OF_OVERHEAD)
