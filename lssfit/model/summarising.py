"""A fit's summary, with warnings of what the search met."""

import math
from collections.abc import Iterable, Iterator

from lssfit.errors import Notice
from lssfit.model.estimates import Estimates
from lssfit.model.sample import Sample
from lssfit.model.summary import Coefficient, SmoothSummary, Summary


def summarise(sample: Sample, estimates: Estimates) -> Summary:
    """Of a mixture, all but its coefficients."""
    maximum, free = estimates.maximum, [own for own in sample.response.family.parameters if own in estimates.assemblies]
    return summary_of(
        sample,
        -2 * maximum.survey.log_likelihood,
        estimates.df,
        maximum.iterations,
        _warnings(estimates),
        {name: estimates.coefficients(name) for name in free},
        {name: estimates.smooths(name) for name in free},
    )


def summary_of(
    sample: Sample,
    deviance: float,
    df: float,
    iterations: int,
    warnings: Iterable[Notice],
    coefficients: dict[str, list[Coefficient]],
    smooths: dict[str, list[SmoothSummary]],
) -> Summary:
    family = sample.response.family
    return Summary(
        family=family.name,
        converged=True,
        iterations=iterations,
        n=sample.rows.count,
        n_dropped=sample.dropped,
        deviance=deviance,
        df=df,
        aic=deviance + 2 * df,
        bic=deviance + math.log(sample.size) * df,
        warnings=[*sample.warnings, *warnings],
        coefficients={name: coefficients.get(name, []) for name in family.parameters},
        smooths={name: smooths.get(name, []) for name in family.parameters},
    )


def _warnings(estimates: Estimates) -> Iterator[Notice]:
    yield from filter(None, (_limit_warning(estimates, k) for k in range(len(estimates.flat))))
    if estimates.maximum.restraint.smoothing:
        message = (
            "With free smoothing the scale or shape collapsed where rows are sparse, so their smooth and random"
            " terms were held stiffer. Set df in pb() to choose their flexibility yourself."
        )
        yield Notice(code="smoothing_restrained", message=message)
    for name in estimates.maximum.restraint.held:
        message = (
            f"Left free, the fit degenerates as the smooth and random terms overfit, so a prior held {name} near"
            " its starting value. Fix it at a value of your own, or choose a simpler family."
        )
        yield Notice(code="parameter_held", message=message)


def _limit_warning(estimates: Estimates, k: int) -> Notice | None:
    role, flat, design = estimates.problem.roles[k], estimates.flat[k], estimates.design
    name, survey, drift = role.name, estimates.maximum.survey, estimates.maximum.drift
    if not flat and name not in survey.at_limit and name not in drift:
        return None
    domain, reached = role.parameter.domain, survey.at_limit.get(name)
    upward = reached.upward if reached else drift.get(name, bool(flat and flat.drift > 0))
    limit = next((own for own in role.parameter.limits if own.upward == upward), None)
    if not reached and name not in drift and flat and abs(flat.drift) < 3:
        message = f"The likelihood is level along {name}, so the data do not determine it. Use fewer terms."
        return Notice(code="parameter_undetermined", message=message)
    end = f"{domain.upper if upward else domain.lower:g}".replace("inf", "infinity")
    everywhere = design.predictors[k].constant or name in survey.everywhere or (flat and flat.rows == design.rows)
    message = f"The likelihood levels off as {name} runs to {end}{'' if everywhere else ' in some rows'}."
    if limit and limit.meaning:
        message += f" In that limit {role.family.name} is {limit.meaning}."
    return Notice(code="parameter_at_limit", message=message)
