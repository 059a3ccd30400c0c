"""Jobs, and what every request for one has in common."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from app.schemas.problems import Problem
from lssfit.errors import Plain

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ACTIVE = ("queued", "running")
Lane = Literal["quick", "long"]
LANES: tuple[Lane, ...] = ("quick", "long")


def _uncopied(given: object, validate: ValidatorFunctionWrapHandler) -> object:
    """Validation would copy each record, which takes as long as parsing it."""
    return given if isinstance(given, list) and set(map(type, given)) == {dict} else validate(given)


JsonRecords = Annotated[list[dict[str, Any]], Field(fail_fast=True), WrapValidator(_uncopied)]


class JobRequest(Plain):
    """The job is given what the fields `model_id`, `model_ids`, `dataset_id` and `test_dataset_id` name."""

    model_config = ConfigDict(strict=True)

    @property
    def uses_rows_of_models(self) -> bool:
        """Whether the job's table is the dataset of those models."""
        return False


def model_ids(request: Mapping[str, Any]) -> list[str]:
    return [request["model_id"]] if "model_id" in request else request.get("model_ids", [])


class AnalysisRequest(JobRequest):
    """Of a table."""

    dataset_id: str | None = None
    """A stored dataset. Give either this or `data`."""

    data: JsonRecords | None = None
    """The table as records. It is kept only until the job ends."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.dataset_id is None) == (self.data is None):
            raise ValueError("give either `dataset_id` or `data`, and not both")
        return self


class Timings(Plain):
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    queued_seconds: float | None
    run_seconds: float | None


class JobState(Plain):
    id: str
    kind: str
    """The route that made it, such as `fits`."""

    status: Status
    lane: Lane
    """A quick job never waits for a long one. One that turns out slow becomes long."""

    progress: float
    """An estimate from 0 to 1. It falls only if the job starts again."""

    attempts: int
    """How often it was started. A job starts again if the process that ran it dies."""

    error: Problem | None
    timings: Timings


class Job[Result](JobState):
    result: Result | None
