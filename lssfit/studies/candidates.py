"""Which families a search fits: those that suit the response, and count each of its values in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field, FiniteFloat

from lssfit.errors import DataError, LssfitError, SpecError, listed
from lssfit.families import FAMILIES, find_family
from lssfit.families.binomial import Multinomial
from lssfit.families.family import Family
from lssfit.formula.syntax import Name
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.choices import BY_PARAMETER, check_parameters, on_unit_interval
from lssfit.model.estimators.planning import require_likelihood
from lssfit.model.plan import Plan, plan
from lssfit.model.sample import Sample, select_rows
from lssfit.model.spec import ModelSpec, Specification
from lssfit.tables.table import ColumnType, Table

_WITH_EVERY_PARAMETER = "SHASH"
_LEAST_MEASUREMENT = 10  # Whole numbers that are never smaller are taken for rounded measurements, not for counts.


class SearchSpec(Specification):
    families: list[str] | None = Field(default=None, min_length=1, max_length=len(FAMILIES))
    """Left out, all that suit the response. Each takes the formulas, links and fixed values of its own parameters."""

    penalty: FiniteFloat = Field(default=2, ge=0, le=1e9)
    """The ranking is by deviance + penalty × df. 2 gives AIC, and log n gives BIC."""


@dataclass(frozen=True)
class Candidates:
    spec: SearchSpec
    plans: dict[str, Plan]
    failures: dict[str, LssfitError]

    @property
    def columns(self) -> list[str]:
        return next(iter(self.plans.values())).columns


def plan_candidates(spec: SearchSpec, types: Mapping[str, ColumnType], limits: Limits = DEFAULT_LIMITS) -> Candidates:
    """Raises what is wrong for every family alike."""
    require_likelihood(spec, "A family search")
    general = plan(
        ModelSpec(family=_WITH_EVERY_PARAMETER, formulas=spec.formulas, weights=spec.weights, where=spec.where),
        types,
        limits,
    )
    node = general.response.node
    text = isinstance(node, Name) and types[node.name] == "text" and not spec.censoring
    families = [find_family(name) for name in dict.fromkeys(spec.families or ())]
    families = families or [own for own in FAMILIES.values() if _is_usual(own, spec, text=text)]
    check_parameters(spec, families)
    if spec.mixture and spec.mixture.families:
        raise SpecError(
            "unsupported", "A search gives all components each family in turn. Leave out `mixture.families`."
        )
    plans, failures = {}, {}
    for family in families:
        try:
            plans[family.name] = plan(_spec_for(family, spec, families), types, limits)
        except LssfitError as error:
            failures[family.name] = error
    if not plans:
        raise next(iter(failures.values()))
    # A row that one family cannot use is left out for all, or their likelihoods would be of different data.
    shared = tuple(dict.fromkeys(name for own in plans.values() for name in own.columns))
    plans = {name: replace(own, also_complete=shared) for name, own in plans.items()}
    return Candidates(spec, plans, failures if spec.families else {})


def _is_usual(family: Family, spec: SearchSpec, *, text: bool) -> bool:
    if text:
        return family.name == "BI" or isinstance(family.law, Multinomial)
    if family.same_as or isinstance(family.law, Multinomial):
        return False
    if spec.trials is not None:
        return family.law.has_trials
    if family.support.whole and (spec.response_range or spec.squeeze):
        return False
    return family.name == "BI" or not family.law.has_trials


def _spec_for(family: Family, spec: SearchSpec, families: list[Family]) -> ModelSpec:
    """An option that no family takes stays, to be refused."""
    given = {name: getattr(spec, name) for name in Specification.model_fields}
    for field in BY_PARAMETER:
        given[field] = {name: value for name, value in given[field].items() if name in family.parameters}
    if not family.law.has_trials and any(own.law.has_trials for own in families):
        given["trials"] = None
    if not (on_unit_interval(family) or spec.squeeze) and any(map(on_unit_interval, families)):
        given["response_range"] = None
    return ModelSpec(family=family.name, **given)


def comparable(candidates: Candidates, table: Table) -> Candidates:
    """A density and a probability are in different units, so a ranking must not mix them."""
    asked, failures = candidates.spec.families is not None, dict(candidates.failures)
    groups: dict[bytes, list[str]] = {}
    standing: dict[bytes, tuple[bool, int]] = {}
    refusals: list[LssfitError] = []
    for name, own in candidates.plans.items():
        try:
            sample = select_rows(own, table)
        except LssfitError as error:
            refusals.append(error)
            failures |= {name: error} if asked else {}
            continue
        if asked or _has_every_point(sample):
            support, seen, dense = own.family.support, sample.observed, sample.dense
            groups.setdefault(key := np.packbits(dense).tobytes(), []).append(name)
            measured = support.whole and not own.family.law.has_trials and seen.y.min() >= _LEAST_MEASUREMENT
            standing[key] = (not measured, int((~dense).sum()))
    if not groups:
        raise refusals[0]
    chosen = max(standing, key=standing.__getitem__)
    for key, names in groups.items():
        if key != chosen:
            detail = (
                f"It gives {standing[key][1]:,} of the responses a probability, where {listed(groups[chosen], 3)} give"
                f" {standing[chosen][1]:,} one. The rest have a density, and the two cannot be ranked together."
                " Set `resolution` to the step that the response was rounded to, such as 1, to compare them all."
            )
            failures |= dict.fromkeys(names, DataError("not_comparable", detail))
    return Candidates(candidates.spec, {name: candidates.plans[name] for name in groups[chosen]}, failures)


def _has_every_point(sample: Sample) -> bool:
    """Without rows at one of its points, an inflated family is only the plain one."""
    return all((sample.observed.y == point).any() for point in sample.response.family.law.inflated_at)
