"""Requests to score rows, and their answers."""

import math
from typing import Annotated, Literal, Self

import numpy as np
import orjson
from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from app.schemas.jobs import JsonRecords
from app.schemas.problems import Problem, RefusalError, engine_problem
from lssfit.errors import Notice, Plain
from lssfit.model.predictions import Asked, Predictions
from lssfit.model.staging import Staging

MOST_POINTS = 100
_ROWS_AT_ONCE = 1_000


class RowsRequest(Plain):
    model_config = ConfigDict(strict=True)

    rows: JsonRecords
    """Columns that the model does not use are ignored."""

    @field_validator("rows", mode="before")
    @classmethod
    def _few_enough_rows(cls, rows: object, info: ValidationInfo) -> object:
        """The context is the service's settings."""
        if info.context and isinstance(rows, list) and len(rows) > (most := info.context.max_prediction_rows):
            detail = f"The request has {len(rows):,} rows; the limit is {most:,}. Send them in several requests."
            raise RefusalError(422, "too_many_rows", detail)
        return rows


class PredictionOptions(Plain):
    quantiles: list[Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=list, max_length=MOST_POINTS)
    cdf_at: list[float] = Field(default_factory=list, max_length=MOST_POINTS)
    """Values t at which to give P(Y ≤ t)."""

    extrapolate: bool = False
    """Continue smooths as straight lines beyond the training data, and not refuse such rows."""

    confidence: float | None = Field(default=None, gt=0, lt=1)
    """A level such as 0.95, to get confidence intervals for the parameters and quantiles."""

    staging: Staging | None = None
    """For a mixture: cut-offs and labels, to give each row a `stage`."""

    @property
    def asked(self) -> Asked:
        return Asked(self.quantiles, self.cdf_at, self.extrapolate, self.confidence, self.staging)


class PredictionRequest(PredictionOptions, RowsRequest):
    """Each row has its covariates, and its response if that is known."""

    model_config = ConfigDict(
        strict=True,
        json_schema_extra={
            "examples": [
                {"rows": [{"age": 6, "bmi": 17.9}, {"age": 11}], "quantiles": [0.03, 0.5, 0.97], "cdf_at": [20]}
            ]
        },
    )

    @model_validator(mode="after")
    def _few_enough_values(self, info: ValidationInfo) -> Self:
        values = len(self.rows) * (len(self.quantiles) + len(self.cdf_at))
        if info.context and values > (most := info.context.max_prediction_values):
            detail = f"The rows ask for {values:,} quantiles and probabilities; the limit is {most:,}. Send fewer rows."
            raise RefusalError(422, "too_many_values", detail)
        return self


class ConfidenceIntervals(Plain):
    """Each is its lower and upper end. An end is null if the data do not determine it."""

    parameters: dict[str, list[float | None]]
    quantiles: list[list[float | None]]


class PredictedRow(Plain):
    """If `error` is set, every value is null. Otherwise null marks a value that does not exist."""

    parameters: dict[str, float] | None
    """Those of a mixture are like `mu[2]` and `weight[2]`."""

    mean: float | None
    sd: float | None
    quantiles: list[float | None] | None
    cdf_at: list[float | None] | None
    log_density: float | None
    """This, `cdf` and `z_score` need the response in the row."""

    cdf: float | None
    z_score: float | None
    probabilities: dict[str, float] | None
    """Of each class, if the response is multinomial."""

    posterior: list[float] | None
    """For a mixture, and a row with a response: the probability of each component."""

    stage: dict[Literal["measurement", "posterior"], str | None] | None
    """Null unless `staging` is given."""

    intervals: ConfidenceIntervals | None
    """Null unless `confidence` is given."""

    warnings: list[Notice]
    error: Problem | None


class PredictionResult(Plain):
    rows: list[PredictedRow]


_NO_VALUES = dict.fromkeys(PredictedRow.model_fields)


def encode(predictions: Predictions) -> bytes:
    """A `PredictionResult` as JSON, with NaN as null.

    Each row fills a template with numbers that were written in bulk. Even dictionaries take longer than the scoring.
    """
    limits, count = predictions.intervals, len(predictions.scalars)
    arrays = [predictions.parameters, predictions.scalars[:, :2], predictions.quantiles, predictions.cdf_at]
    arrays += [predictions.scalars[:, 2:], predictions.class_probabilities]
    if limits:
        arrays += [own.reshape(count, 2 * own.shape[1]) for own in (limits.parameters, limits.quantiles)]
    numbers, template, texts = np.concatenate(arrays, axis=1), _template(predictions), _texts(predictions)
    rows: list[bytes] = []
    for start in range(0, count, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        written = orjson.dumps(numbers[part].ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
        rows += map(
            template.__mod__, zip(*[iter(written)] * numbers.shape[1], *(own[part] for own in texts), strict=True)
        )
    for row, error in predictions.errors.items():
        rows[row] = orjson.dumps(_NO_VALUES | {"warnings": (), "error": vars(engine_problem(error))})
    rows = rows or [b""]
    rows[0] = b'{"rows":[' + rows[0]  # Here, and not round the whole, which would copy it again.
    rows[-1] += b"]}"
    return b",".join(rows)


def _template(predictions: Predictions) -> bytes:
    """With a place for each number, and then for each of `_texts`."""
    names, points, place = predictions.parameter_names, predictions.quantiles.shape[1], orjson.Fragment(b"\0")
    ends = [place, place]
    row = {
        "parameters": dict.fromkeys(names, place),
        "mean": place,
        "sd": place,
        "quantiles": [place] * points,
        "cdf_at": [place] * predictions.cdf_at.shape[1],
        "log_density": place,
        "cdf": place,
        "z_score": place,
        "probabilities": dict.fromkeys(predictions.classes, place) or None,
        "intervals": predictions.intervals and {"parameters": dict.fromkeys(names, ends), "quantiles": [ends] * points},
        "posterior": place if predictions.posterior.size else None,
        "stage": dict.fromkeys(predictions.stages, place) or None,
        "warnings": place,
        "error": None,
    }
    return orjson.dumps(row).replace(b"%", b"%%").replace(b"\0", b"%b")


def _texts(predictions: Predictions) -> list[list[bytes]]:
    texts = [list(map(orjson.dumps, labels)) for labels in predictions.stages.values()]
    if predictions.posterior.size:
        texts.insert(
            0, [b"null" if math.isnan(own[0]) else orjson.dumps(own) for own in predictions.posterior.tolist()]
        )
    warnings = [b"[]"] * len(predictions.scalars)
    written: dict[int, bytes] = {}
    for row, notices in predictions.warnings.items():
        if (shared := id(notices)) not in written:
            written[shared] = orjson.dumps([vars(notice) for notice in notices])
        warnings[row] = written[shared]
    return [*texts, warnings]
