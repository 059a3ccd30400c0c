"""Analyses from Python, with no server."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict, Unpack

from lssfit.api.inputs import Data, read_table, validated
from lssfit.api.model import Model
from lssfit.diagnostics.checking import fit_and_check
from lssfit.errors import LssfitError, SpecError
from lssfit.model.member import Member
from lssfit.model.plan import plan
from lssfit.model.spec import ModelSpec
from lssfit.studies import comparison
from lssfit.studies.candidates import SearchSpec, plan_candidates
from lssfit.studies.family_search import rank_families

if TYPE_CHECKING:
    import pandas as pd


class Options(TypedDict, total=False):
    """As in the body of `POST /v1/fits`."""

    links: Mapping[str, str] | None
    fixed: Mapping[str, float] | None
    weights: str | None
    trials: str | None
    censoring: dict[str, str] | None
    truncation: dict[str, float] | None
    response_range: Sequence[float] | None
    squeeze: float | None
    resolution: float | None
    seed: int


def fit(data: Data, *, family: str, formulas: Mapping[str, str], **options: Unpack[Options]) -> Model:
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
    import pandas as pd  # noqa: PLC0415

    spec = validated(SearchSpec, formulas=formulas, families=families, penalty=penalty, **options)
    table, types = read_table(data, lambda types: plan_candidates(spec, types).columns)
    found = rank_families(plan_candidates(spec, types), table, cores)
    rows = [dict(own) | {"warnings": " ".join(notice.message for notice in own.warnings)} for own in found.ranked]
    return FamilySearch(pd.DataFrame(rows).set_index("name"), found.failures, Model(found.best))


def distribution(family: str, *, trials: int | None = None, **parameters: float) -> Member:
    """A family at given values of its parameters: its density, cdf, quantiles, moments and random values."""
    return Member(family, parameters, trials)


def compare(models: Mapping[str, Model], *, penalties: Sequence[float] | None = None) -> comparison.Comparison:
    """A GAIC table of models by name, and a likelihood-ratio test for each nested pair."""
    if len(models) < 2:
        raise SpecError("invalid_request", "Give two models or more.")
    spec = validated(comparison.ComparisonSpec, penalties=penalties)
    return comparison.compare({name: own.stored for name, own in models.items()}, spec.penalties)
