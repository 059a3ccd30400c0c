"""Sets a mixture's rows and columns out for the solver."""

from dataclasses import replace

import numpy as np

from lssfit.errors import DataError, SpecError, quoted
from lssfit.fitting.mixture.maximise import maximise_mixture
from lssfit.fitting.mixture.parts import WEIGHT, Component, Divided, Parts, label
from lssfit.fitting.mixture.problem import Mixed
from lssfit.fitting.whitening import whiten
from lssfit.formula.rows import Rows
from lssfit.model.columns import Columns
from lssfit.model.estimates import Assembly, Estimates
from lssfit.model.groups import check_constant_within, group_codes
from lssfit.model.plan import Plan
from lssfit.model.response import Response
from lssfit.model.sample import Sample
from lssfit.progress import Report


def fit_mixture(plan: Plan, sample: Sample, columns: dict[str, Columns], report: Report) -> tuple[Mixed, Estimates]:
    mixture, rows = plan.mixture, sample.rows
    assert mixture
    columns, terms = dict(columns), {}
    for name, varying in mixture.varying.items():
        columns[name], terms[name] = _divided(columns[name], varying, rows)
    if not any(own.own for own in terms.values()):
        raise SpecError(
            "invalid_term",
            "Nothing differs between the components. `varying` must name a term, or an intercept, that a formula has.",
        )
    groups = None if mixture.group is None else group_codes(rows, mixture.group)
    if groups is not None:
        check_constant_within(rows, groups, str(mixture.group), columns[WEIGHT].layout)
    centred = "mu" in columns and columns["mu"].layout.intercept
    by_family = {own.family.name: _component(sample, own, centred=centred) for own in mixture.responses}
    components = [by_family[own.family.name] for own in mixture.responses]
    parts = Parts(components, terms, columns[WEIGHT].predictor, groups, plan.limits.max_coefficients)
    _check_enough_data(parts, sample, mixture.group)

    unordered = Mixed(design=parts.design, parts=parts, row_number=rows.number, report=report)
    problem, maximum = maximise_mixture(unordered, mixture.starts(rows.count), plan.spec.seed)
    assemblies = {
        label(name, k): Assembly(columns[name], sources[::-1], likelihood.origin * (name == "mu"))
        for k, likelihood in enumerate(problem.likelihoods)
        for name, sources in zip(likelihood.free, problem.parts.sources[k], strict=True)
    }
    assemblies |= {label(WEIGHT, k): Assembly(columns[WEIGHT], [v]) for k, v in enumerate(problem.parts.odds, 1)}
    return problem, Estimates(problem, maximum, assemblies, sample.size)


def _divided(columns: Columns, varying: set[str], rows: Rows) -> tuple[Columns, Divided]:
    """Whitening mixes each column with those before it, so the ones that differ must come first."""
    layout = columns.layout
    differs = np.array([term in varying for term, _ in layout.columns], dtype=bool)
    order = np.argsort(~differs, kind="stable")
    own_intercept = layout.intercept and bool(differs[0] or not differs.any())
    if (np.diff(order) < 0).any():
        whitened, back = whiten(layout.matrix(rows)[order], intercept=own_intercept), order.argsort()
        whitened = replace(whitened, centres=whitened.centres[back], transform=whitened.transform[back])
        columns = Columns(layout, whitened, replace(columns.predictor, linear=whitened.block))
    smooths = tuple(own.label in varying for own in layout.smooths)
    constant = own_intercept and differs.sum() == 1 and not any(smooths)
    return columns, Divided(columns.predictor, tuple(differs.tolist()), smooths, bool(constant))


def _component(sample: Sample, response: Response, *, centred: bool) -> Component:
    seen, support = sample.observed, response.law.support
    inside = support.contains(seen.y)
    if inside.all():
        return Component(replace(sample, response=response).likelihood(centred=centred))
    if not inside.any():
        detail = f"{response.family.name} takes only {support.description}, and no response is one."
        raise DataError("outside_support", detail)
    impossible = ~inside
    if seen.lower is not None and seen.upper is not None:
        impossible &= ~((seen.upper > support.lower) & (seen.lower < support.upper))
    stand_in = replace(seen, y=np.where(inside, seen.y, np.sort(seen.y[inside])[inside.sum() // 2]))
    return Component(replace(sample, response=response, observed=stand_in).likelihood(centred=centred), impossible)


def _check_enough_data(parts: Parts, sample: Sample, group: str | None) -> None:
    coefficients = sum(own.linear.size for own in parts.design.predictors)
    if coefficients > sample.size:
        detail = f"The mixture has {coefficients:,} coefficients, more than it has rows to fit to ({sample.size:,.0f})."
        raise DataError("too_few_rows", detail)
    if group is not None and parts.grouping.size < parts.count:
        detail = f"{quoted(group)} has {parts.grouping.size} groups, fewer than the {parts.count} components."
        raise DataError("too_few_rows", detail)
    seen = sample.observed
    if seen.trials is not None and group is None and seen.trials.max() <= 1 < parts.count:
        detail = "With one trial a row, a mixture is only another yes-or-no response. Give `trials`, or a `group`."
        raise DataError("unsupported", detail)
