"""What the service answers. A field that a later release adds is kept, and never refused."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class _Document(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")


class Problem(_Document):
    status: int
    code: str
    detail: str


class ServiceError(Exception):
    """A refusal, a job that did not succeed, or with `status` 0 a service that could not be reached."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem, self.status, self.code, self.detail = problem, problem.status, problem.code, problem.detail

    def __str__(self) -> str:
        return self.detail


class Column(_Document):
    name: str
    type: str
    missing: int


class Dataset(_Document):
    id: str
    rows: int
    columns: list[Column]
    created_at: datetime


class JobState(_Document):
    id: str
    kind: str
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    result: dict[str, Any] | None
    error: Problem | None
