"""Requests for T-scores and centile tables."""

from typing import Literal

import orjson
from pydantic import ConfigDict

from app.schemas.predictions import RowsRequest
from app.schemas.problems import Problem, engine_problem
from lssfit.bone.t_scores import TScores
from lssfit.errors import Plain
from lssfit.model.centile_table import TableSpec


class CentileRequest(TableSpec):
    model_config = ConfigDict(json_schema_extra={"examples": [{"step": 1, "reference_interval": 0.95}]})


class TScoreRequest(RowsRequest):
    """Each row has the reference's column of densities, and its `by` columns."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"rows": [{"bmd": 0.82}]}]})


class TScore(Plain):
    t_score: float | None
    category: Literal["normal", "osteopenia", "osteoporosis"] | None
    """Normal from −1 up, osteopenia from −2.5 to below −1, and osteoporosis below −2.5."""

    error: Problem | None


class TScoreResult(Plain):
    rows: list[TScore]


def encode(scores: TScores) -> bytes:
    """A `TScoreResult` as JSON."""
    errors = {row: vars(engine_problem(error)) for row, error in scores.errors.items()}
    pairs = enumerate(zip(scores.values, scores.categories, strict=True))
    return orjson.dumps(
        {"rows": [{"t_score": t, "category": name, "error": errors.get(row)} for row, (t, name) in pairs]}
    )
