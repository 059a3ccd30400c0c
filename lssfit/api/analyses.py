"""Analyses from Python, with no server."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from lssfit.api.inputs import Data, read_table, validated
from lssfit.api.model import Model
from lssfit.diagnostics.checking import fit_and_check
from lssfit.errors import LssfitError
from lssfit.model.member import Member
from lssfit.model.plan import plan
from lssfit.model.spec import ModelSpec
from lssfit.studies import component_search, simulation
from lssfit.studies.candidates import SearchSpec, plan_candidates
from lssfit.studies.family_search import Ranked, rank_families

if TYPE_CHECKING:
    import pandas as pd


class Options(TypedDict, total=False):
    """As in the body of `POST /v1/fits`."""

    links: Mapping[str, str] | None
    fixed: Mapping[str, float] | None
    weights: str | None
    where: Mapping[str, str] | None
    trials: str | None
    censoring: dict[str, str] | None
    truncation: dict[str, float] | None
    response_range: Sequence[float] | None
    squeeze: float | None
    resolution: float | None
    mixture: dict[str, Any] | None
    estimator: dict[str, Any] | None
    seed: int


def fit(data: Data, *, family: str | None = None, formulas: Mapping[str, str], **options: Unpack[Options]) -> Model:
    """Fits a GAMLSS by maximum penalised likelihood. Raises an `LssfitError` that names the cause if it cannot."""
    spec = validated(ModelSpec, family=family, formulas=formulas, **options)
    table, types = read_table(data, lambda types: plan(spec, types).columns)
    return Model(fit_and_check(plan(spec, types), table, os.cpu_count() or 1))


@dataclass(frozen=True)
class FamilySearch:
    ranking: pd.DataFrame  # a row for each family, best first
    failures: dict[str, LssfitError]
    best: Model


def search_families(
    data: Data,
    *,
    formulas: Mapping[str, str],
    families: Sequence[str] | None = None,
    penalty: float = 2,
    cores: int = 1,
    **options: Unpack[Options],
) -> FamilySearch:
    """Fits many families to the same rows and ranks them. With several `cores` it forks, so use that on Linux only."""
    spec = validated(SearchSpec, formulas=formulas, families=families, penalty=penalty, **options)
    table, types = read_table(data, lambda types: plan_candidates(spec, types).columns)
    found = rank_families(plan_candidates(spec, types), table, cores)
    return FamilySearch(_frame(found.ranked).set_index("name"), found.failures, Model(found.best))


@dataclass(frozen=True)
class ComponentSearch:
    table: pd.DataFrame  # a row for each number of components
    failures: dict[str, LssfitError]
    tests: list[component_search.BootstrapTest]
    best: Model


def search_components(
    data: Data,
    *,
    family: str,
    formulas: Mapping[str, str],
    components: Sequence[int],
    penalty: float | None = None,
    bootstrap: int = 0,
    cores: int = 1,
    **options: Unpack[Options],
) -> ComponentSearch:
    """Fits mixtures with from the first to the second of `components`. `cores` is as in `search_families`."""
    given = {
        "family": family,
        "formulas": formulas,
        "components": components,
        "penalty": penalty,
        "bootstrap": bootstrap,
    }
    spec = validated(component_search.ComponentSearchSpec, **given, **options)
    table, types = read_table(
        data, lambda types: next(iter(component_search.plan_counts(spec, types).values())).columns
    )
    found = component_search.search_components(spec, component_search.plan_counts(spec, types), table, cores)
    return ComponentSearch(
        _frame(found.table).set_index("components").drop(columns="name"), found.failures, found.tests, Model(found.best)
    )


def simulate(
    *,
    generators: Sequence[Mapping[str, Any]],
    candidates: Sequence[Mapping[str, Any]],
    replicates: int,
    seed: int = 0,
    cores: int = 1,
) -> simulation.Simulation:
    """As `POST /v1/simulations`. `cores` is as in `search_families`."""
    spec = validated(
        simulation.SimulationSpec, generators=generators, candidates=candidates, replicates=replicates, seed=seed
    )
    return simulation.simulate(simulation.plan_simulation(spec), cores)


def _frame(rows: Sequence[Ranked]) -> pd.DataFrame:
    import pandas as pd  # noqa: PLC0415

    return pd.DataFrame([dict(own) | {"warnings": " ".join(notice.message for notice in own.warnings)} for own in rows])


def distribution(family: str, *, trials: int | None = None, **parameters: float) -> Member:
    """A family at given values of its parameters: its density, cdf, quantiles, moments and random values."""
    return Member(family, parameters, trials)
