"""Fitting and scoring from Python, with no server."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from lssfit.model.fit import fit_plan
from lssfit.model.plan import plan
from lssfit.model.portable import read_model
from lssfit.model.predict import Scorer
from lssfit.model.spec import ModelSpec
from lssfit.model.stored import StoredModel
from lssfit.model.summary import Summary
from lssfit.tables.delimited import decode
from lssfit.tables.frames import frame_names, frame_to_score, from_frame
from lssfit.tables.records import Records, from_records, rows_to_score
from lssfit.tables.table import ColumnType

if TYPE_CHECKING:
    import pandas as pd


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


def fit(
    data: pd.DataFrame | Records,
    *,
    family: str,
    formulas: Mapping[str, str],
    links: Mapping[str, str] | None = None,
    fixed: Mapping[str, float] | None = None,
    weights: str | None = None,
    seed: int = 0,
) -> Model:
    """Fits a GAMLSS by maximum penalised likelihood. Raises an `LssfitError` that names the cause if it cannot."""
    spec = ModelSpec(
        family=family,
        formulas=dict(formulas),
        links=dict(links or {}),
        fixed=dict(fixed or {}),
        weights=weights,
        seed=seed,
    )
    if isinstance(data, Sequence):
        table = from_records(data)
        return Model(fit_plan(plan(spec, table.types), table))
    # Only the columns in use are converted, and which they are does not depend on their types.
    types: dict[str, ColumnType] = dict.fromkeys(frame_names(data), "numeric")
    table = from_frame(data, plan(spec, types).columns)
    return Model(fit_plan(plan(spec, types | table.types), table))
