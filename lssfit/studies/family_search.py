"""Fits many families to the same rows, and ranks them."""

from dataclasses import dataclass

from lssfit.diagnostics.checking import checked
from lssfit.errors import LssfitError, Notice, Plain
from lssfit.model.columns import Built
from lssfit.model.effort import likely_seconds
from lssfit.model.fit import fit_sample
from lssfit.model.fitted import Fitted
from lssfit.model.plan import Plan
from lssfit.model.sample import select_rows
from lssfit.model.stored import MOST_RIVALS, StoredModel
from lssfit.progress import Report, unreported
from lssfit.studies.candidates import Candidates, comparable
from lssfit.studies.parallel import map_on_cores
from lssfit.tables.table import Table


class Ranked(Plain):
    name: str
    deviance: float
    df: float
    aic: float
    bic: float
    gaic: float
    """Deviance + penalty × df."""

    warnings: list[Notice]


@dataclass(frozen=True)
class Ranking:
    ranked: list[Ranked]  # best first
    failures: dict[str, LssfitError]
    best: StoredModel


def fit_each(
    plans: dict[str, Plan], table: Table, cores: int, report: Report
) -> tuple[dict[str, StoredModel], dict[str, LssfitError]]:
    """The models and the failures, in the order of the plans, which all use the same rows. Raises if all fail."""
    built = Built()

    def fit(name: str) -> StoredModel | LssfitError:
        try:
            return fit_sample(plans[name], select_rows(plans[name], table), built=built).model
        except LssfitError as error:
            return error.with_traceback(None)

    slowest_first = sorted(plans, key=lambda name: -likely_seconds(plans[name], table.rows))
    outcomes = dict(zip(slowest_first, map_on_cores(fit, slowest_first, cores, report), strict=True))
    models = {name: own for name in plans if isinstance(own := outcomes[name], StoredModel)}
    failures = {name: own for name in plans if isinstance(own := outcomes[name], LssfitError)}
    if not models:
        name, first = next(iter(failures.items()))
        raise first.prefixed(f"None could be fitted. For {name}:")
    return models, failures


def rank_families(candidates: Candidates, table: Table, cores: int, report: Report = unreported) -> Ranking:
    candidates = comparable(candidates, table)
    plans = candidates.plans
    models, failures = fit_each(plans, table, cores, report)
    ranked = [ranked_row(name, model, candidates.spec.penalty) for name, model in models.items()]
    # Families that are the same law differ only by the solver's tolerance, and keep the order that they were given in.
    ranked.sort(key=lambda own: round(own.gaic, 4))
    best, *rivals = (models[own.name] for own in ranked[: 1 + MOST_RIVALS])
    sample = select_rows(plans[ranked[0].name], table)
    best = checked(Fitted.on(best, sample), cores).model_copy(update={"rivals": rivals})
    return Ranking(ranked, failures | candidates.failures, best)


def ranked_row(name: str, model: StoredModel, penalty: float) -> Ranked:
    summary = model.summary
    shared = {field: getattr(summary, field) for field in ("deviance", "df", "aic", "bic", "warnings")}
    return Ranked(name=name, gaic=summary.deviance + penalty * summary.df, **shared)
