"""Tests of models that are not nested: Davidson and MacKinnon's J, and the least of them, MJ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from lssfit.errors import LssfitError, Plain, SpecError
from lssfit.formula.rows import TrainingRows
from lssfit.formula.syntax import Name
from lssfit.formula.variables import Variable
from lssfit.model.columns import Built, build_columns
from lssfit.model.estimators.planning import require_likelihood
from lssfit.model.fit import fit_sample
from lssfit.model.fitted import Fitted
from lssfit.model.plan import Plan
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Floats
from lssfit.progress import Report, unreported
from lssfit.studies.parallel import map_on_cores
from lssfit.studies.redrawing import bootstrap_p_value, check_can_redraw, redrawn, with_responses
from lssfit.tables.table import Numeric, Table

_MOST_MODELS = 6
_NEW = 1e-6  # of a predictor's spread: what must be left of it beside the model's own columns


class JTest(Plain):
    name: str
    """The model that is taken to be right."""

    statistic: float | None
    """The fall in its deviance when the others' linear predictors are added to it. Null if that cannot be fitted."""

    df: int
    """How many were added."""

    chi_squared_p_value: float | None
    """It is often far too small."""

    p_value: float | None
    """From the bootstrap."""

    failures: int
    """Bootstrap samples that could not be fitted, and are not counted."""


class MjTest(Plain):
    statistic: float
    """The least J."""

    choice: str
    p_value: float | None
    """Of the hypothesis that one of the models is right, from samples of the chosen one."""


class NonNested(Plain):
    j: list[JTest]
    mj: MjTest | None


@dataclass(frozen=True)
class _Entrant:
    plan: Plan
    fitted: Fitted
    built: Built


def check_j_tests(models: Mapping[str, StoredModel], bootstrap: int) -> None:
    if len(models) > _MOST_MODELS or any(own.spec.mixture for own in models.values()):
        raise SpecError("unsupported", f"`non_nested` takes up to {_MOST_MODELS} models, and no mixture.")
    for own in models.values() if bootstrap else ():
        require_likelihood(own.spec, "A J test")
        check_can_redraw(own.spec)


@np.errstate(all="ignore")
def j_tests(
    models: Mapping[str, tuple[Plan, Fitted]], bootstrap: int, seed: int, cores: int, report: Report = unreported
) -> NonNested:
    entrants, names = [_Entrant(*pair, {}) for pair in models.values()], list(models)
    observed = [_j(entrants, m) for m in range(len(entrants))]
    statistics = np.array([statistic for statistic, _ in observed])
    choice = None if np.isnan(statistics).all() else int(np.nanargmin(statistics))

    def resample(item: tuple[int, int]) -> tuple[float, float]:
        m, y = item[0], redrawn(entrants[item[0]].fitted, [seed, *item])
        try:
            again = [
                replace(
                    own,
                    fitted=fit_sample(
                        own.plan, with_responses(own.fitted.sample, y), built=own.built, near=own.fitted.as_start()
                    ),
                )
                for own in entrants
            ]
        except LssfitError:
            return np.nan, np.nan
        found = [_j(again, k)[0] if m in (k, choice) else np.nan for k in range(len(again))]
        return found[m], np.fmin.reduce(found)

    items = [(m, replicate) for m in range(len(entrants)) for replicate in range(bootstrap)]
    resampled = np.reshape(map_on_cores(resample, items, cores, report), (len(entrants), bootstrap, 2))
    tests = [
        JTest(
            name=name,
            statistic=statistic if fitted else None,
            df=df,
            chi_squared_p_value=(float(special.chdtrc(df, statistic)) if df else 1) if fitted else None,
            p_value=bootstrap_p_value(statistic, own[:, 0]) if fitted else None,
            failures=int(np.isnan(own[:, 0]).sum()),
        )
        for name, (statistic, df), own, fitted in zip(names, observed, resampled, ~np.isnan(statistics), strict=True)
    ]
    if choice is None:
        return NonNested(j=tests, mj=None)
    p_value = bootstrap_p_value(statistics[choice], resampled[choice, :, 1])
    return NonNested(j=tests, mj=MjTest(statistic=statistics[choice], choice=names[choice], p_value=p_value))


def _j(entrants: Sequence[_Entrant], m: int) -> tuple[float, int]:
    """Each rival's predictor, less this model's offset, goes to the parameter of its name, unless that spans it."""
    own, added = entrants[m], dict[str, Numeric]()
    sample, formulas = own.fitted.sample, dict(own.plan.formulas)
    columns = build_columns(formulas, sample.rows, own.plan.limits.max_formula_columns, own.built)
    for name, formula in own.plan.formulas.items():
        spanned = [*columns[name].predictor.linear.columns]
        for rival in (each.fitted.predictors.get(name) for each in entrants if each is not own):
            if rival is None:
                continue
            if (
                new := _new_part(np.broadcast_to(rival - columns[name].predictor.offset, sample.rows.count), spanned)
            ) is not None:
                spanned.append(new)
                added[key := f"\0{len(added)}"] = Numeric(new)  # No column of a user's has a NUL in its name.
                formulas[name] = replace(formula, terms=(*formulas[name].terms, (Variable.number(Name(key)),)))
    if not added:
        return 0.0, 0
    rows = TrainingRows(Table(sample.rows.count, {**sample.rows.table.columns, **added}))
    try:
        wider = fit_sample(
            replace(own.plan, formulas=formulas),
            replace(sample, rows=rows),
            built=dict(own.built),
            near=own.fitted.as_start(),
        )
    except LssfitError:
        return np.nan, len(added)
    return max(own.fitted.model.summary.deviance - wider.model.summary.deviance, 0), len(added)


def _new_part(values: Floats, spanned: list[Floats]) -> Floats | None:
    """`spanned` are orthogonal with a mean square of 1, and so is the result."""
    left = values - sum(own * (own @ values) / values.size for own in spanned)
    size = np.sqrt(np.mean(left**2))
    return left / size if size > _NEW * (values.std() + _NEW * np.abs(values).max()) else None
