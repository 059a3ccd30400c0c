"""Requests to score rows, and their answers."""

import math
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from app.schemas.problems import Problem, RefusalError, engine_problem
from lssfit.errors import Notice, Plain
from lssfit.model.predictions import Asked, Predictions
from lssfit.model.staging import Staging

MOST_POINTS = 100


class RowsRequest(Plain):
    model_config = ConfigDict(strict=True)

    rows: list[dict[str, Any]] = Field(fail_fast=True)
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


def encode(predictions: Predictions) -> bytes:
    """A `PredictionResult` as JSON, with NaN as null. Building the models would take longer than the scoring."""
    names = predictions.parameter_names
    arrays = (predictions.parameters, predictions.scalars, predictions.quantiles, predictions.cdf_at)
    rows: list[dict[str, Any]] = [
        {
            "parameters": dict(zip(names, theta, strict=True)),
            "mean": mean,
            "sd": sd,
            "quantiles": quantiles,
            "cdf_at": cdf_at,
            "log_density": log_density,
            "cdf": cdf,
            "z_score": z_score,
            "probabilities": None,
            "posterior": None,
            "stage": None,
            "intervals": None,
            "warnings": (),
            "error": None,
        }
        for theta, (mean, sd, log_density, cdf, z_score), quantiles, cdf_at in zip(
            *(array.tolist() for array in arrays), strict=True
        )
    ]
    if predictions.classes:
        for own, probabilities in zip(rows, predictions.class_probabilities.tolist(), strict=True):
            own["probabilities"] = dict(zip(predictions.classes, probabilities, strict=True))
    if predictions.posterior.size:
        for own, posterior in zip(rows, predictions.posterior.tolist(), strict=True):
            own["posterior"] = None if math.isnan(posterior[0]) else posterior
    for own, *stages in zip(rows, *predictions.stages.values(), strict=True) if predictions.stages else ():
        own["stage"] = dict(zip(predictions.stages, stages, strict=True))
    if limits := predictions.intervals:
        for own, theta, quantiles in zip(rows, limits.parameters.tolist(), limits.quantiles.tolist(), strict=True):
            own["intervals"] = {"parameters": dict(zip(names, theta, strict=True)), "quantiles": quantiles}
    for row, notices in predictions.warnings.items():
        rows[row]["warnings"] = [vars(notice) for notice in notices]
    for row, error in predictions.errors.items():
        rows[row] = dict.fromkeys(rows[row]) | {"warnings": (), "error": vars(engine_problem(error))}
    return orjson.dumps({"rows": rows})
