"""Fitting and scoring from Python, with no server."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict, TypeVar, Unpack

from pydantic import ValidationError

from lssfit.errors import LssfitError, SpecError
from lssfit.model.fit import fit_plan
from lssfit.model.member import Member
from lssfit.model.plan import plan
from lssfit.model.portable import read_model
from lssfit.model.predict import Scorer
from lssfit.model.spec import ModelSpec, Specification
from lssfit.model.stored import StoredModel
from lssfit.model.summary import Summary
from lssfit.studies.candidates import SearchSpec, plan_candidates
from lssfit.studies.family_search import rank_families
from lssfit.tables.delimited import decode
from lssfit.tables.frames import frame_names, frame_to_score, from_frame
from lssfit.tables.records import Records, from_records, rows_to_score
from lssfit.tables.table import ColumnType, Table

if TYPE_CHECKING:
    import pandas as pd

Spec = TypeVar("Spec", bound=Specification)
Types = dict[str, ColumnType]


class Model:
    """A fitted model. It is frozen, and holds no training rows."""

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored
        self._scorer = Scorer(stored)

    @property
    def summary(self) -> Summary:
        return self._stored.summary

    def predict(
        self,
        rows: pd.DataFrame | Records,
        *,
        quantiles: Sequence[float] = (),
        cdf_at: Sequence[float] = (),
        extrapolate: bool = False,
    ) -> pd.DataFrame:
        """A row of answers for each row. One that cannot be scored has NaNs, and the reason under `error`."""
        if isinstance(rows, Sequence):
            table, index = rows_to_score(rows, self._scorer.columns), None
        else:
            table, index = frame_to_score(rows, self._scorer.columns), rows.index
        return self._scorer.score(table, quantiles, cdf_at, extrapolate).to_frame(index)

    def to_json(self) -> str:
        return self._stored.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Model:
        """Opens what `to_json` wrote, or what the service exported."""
        return cls(read_model(text if isinstance(text, str) else decode(text)))

    def __repr__(self) -> str:
        return str(self.summary)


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


def fit(data: pd.DataFrame | Records, *, family: str, formulas: Mapping[str, str], **options: Unpack[Options]) -> Model:
    """Fits a GAMLSS by maximum penalised likelihood. Raises an `LssfitError` that names the cause if it cannot."""
    spec = _validated(ModelSpec, family=family, formulas=formulas, **options)
    table, types = _table(data, lambda types: plan(spec, types).columns)
    return Model(fit_plan(plan(spec, types), table))


@dataclass(frozen=True)
class FamilySearch:
    ranking: pd.DataFrame  # a row for each family, best first
    failures: dict[str, LssfitError]
    best: Model


def search_families(
    data: pd.DataFrame | Records,
    *,
    formulas: Mapping[str, str],
    families: Sequence[str] | None = None,
    penalty: float = 2,
    cores: int = 1,
    **options: Unpack[Options],
) -> FamilySearch:
    """Fits many families to the same rows and ranks them. With several `cores` it forks, so use that on Linux only."""
    import pandas as pd  # noqa: PLC0415

    spec = _validated(SearchSpec, formulas=formulas, families=families, penalty=penalty, **options)
    table, types = _table(data, lambda types: plan_candidates(spec, types).columns)
    found = rank_families(plan_candidates(spec, types), table, cores)
    rows = [dict(own) | {"warnings": " ".join(notice.message for notice in own.warnings)} for own in found.ranked]
    return FamilySearch(pd.DataFrame(rows).set_index("name"), found.failures, Model(found.best))


def distribution(family: str, *, trials: int | None = None, **parameters: float) -> Member:
    """A family at given values of its parameters: its density, cdf, quantiles, moments and random values."""
    return Member(family, parameters, trials)


def _validated(kind: type[Spec], **given: object) -> Spec:
    try:
        return kind.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        detail = f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg'].removeprefix('Value error, ')}."
        raise SpecError("invalid_request", detail) from None


def _table(data: pd.DataFrame | Records, used: Callable[[Types], list[str]]) -> tuple[Table, Types]:
    if isinstance(data, Sequence):
        table = from_records(data)
        return table, table.types
    # Only the columns in use are converted, and which they are does not depend on their types.
    types: Types = dict.fromkeys(frame_names(data), "numeric")
    table = from_frame(data, used(types))
    return table, types | table.types
