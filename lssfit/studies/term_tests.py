"""A likelihood-ratio test of each term, by refitting the model without it."""

from collections.abc import Mapping

from pydantic import Field
from scipy import special

from lssfit.errors import LssfitError, Plain
from lssfit.model.estimators.planning import require_likelihood
from lssfit.model.fitted import Fitted
from lssfit.model.plan import Plan
from lssfit.progress import Report, unreported
from lssfit.studies.refits import Neighbourhood, Refit
from lssfit.studies.terms import droppable, replanned, term_name
from lssfit.tables.table import ColumnType

_LEAST_DF = 0.01


class TermTest(Plain):
    name: str
    df: float | None = None
    """The effective df that are lost without it."""

    statistic: float | None = None
    """The rise in deviance."""

    p_value: float | None = None
    approximate: bool
    """Whether smooths or random effects make χ² only a guide."""

    failure: str | None = None
    """The code of the error, if the model cannot be fitted without it."""


class TermTests(Plain):
    mu: list[TermTest] = Field(default_factory=list)
    sigma: list[TermTest] = Field(default_factory=list)
    nu: list[TermTest] = Field(default_factory=list)
    tau: list[TermTest] = Field(default_factory=list)
    weight: list[TermTest] = Field(default_factory=list)
    """Of a mixture's `mixing`."""


def drop_each_term(
    fitted: Fitted, planned: Plan, types: Mapping[str, ColumnType], cores: int, report: Report = unreported
) -> TermTests:
    require_likelihood(planned.spec, "A test of terms")
    plans, outcomes = {}, dict[tuple[str, str], Refit | LssfitError]()
    dropped = [(name, term) for name, formula in planned.formulas.items() for term in droppable(formula.terms)]
    for name, term in dropped:
        try:
            plans[name, term_name(term)] = replanned(
                planned, {name: [own for own in planned.formulas[name].terms if own != term]}, types
            )
        except LssfitError as error:
            outcomes[name, term_name(term)] = error
    outcomes |= zip(plans, Neighbourhood(planned, fitted.sample).fit(list(plans.values()), cores, report), strict=True)
    whole, smooth = (
        Refit.of(fitted),
        planned.is_adaptive or any(own.layout.smooths for own in fitted.model.predictors.values()),
    )
    tests: dict[str, list[TermTest]] = {}
    for name, term in dropped:
        tests.setdefault(name, []).append(_test(term_name(term), whole, outcomes[name, term_name(term)], smooth))
    return TermTests(**tests)


def _test(name: str, whole: Refit, without: Refit | LssfitError, approximate: bool) -> TermTest:
    if isinstance(without, LssfitError):
        return TermTest(name=name, approximate=approximate, failure=without.code)
    statistic, df = without.deviance - whole.deviance, whole.df - without.df
    p_value = float(special.chdtrc(df, max(statistic, 0))) if df > _LEAST_DF else None
    return TermTest(name=name, df=df, statistic=statistic, p_value=p_value, approximate=approximate)
