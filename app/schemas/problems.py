"""RFC 9457 problem documents."""

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from lssfit.errors import LssfitError, Plain, listed


class Problem(Plain):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    """The cause, and what to do about it."""

    code: str
    """A stable name for this kind of problem, such as `unknown_column`."""


def problem(status: int, code: str, detail: str) -> Problem:
    return Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)


class RefusalError(Exception):
    """A request that the service declines for a reason of its own, not the engine's."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.problem = problem(status, code, detail)


def engine_problem(error: LssfitError) -> Problem:
    return problem(422, error.code, error.detail)


def not_found(kind: str) -> RefusalError:
    return RefusalError(404, "not_found", f"There is no {kind} with this id. It may have been deleted.")


def invalid_request(faults: Iterable[Mapping[str, Any]]) -> RefusalError:
    """Not pydantic's own wording, which echoes the input and so the patients' rows."""
    return RefusalError(422, "invalid_request", f"{listed([_describe(fault) for fault in faults], 5)}.")


def _describe(fault: Mapping[str, Any]) -> str:
    place, *path = fault["loc"]
    name = f"`{'.'.join(str(step)[:60] for step in path)}`" if path else f"The {place}"
    if fault["type"] == "extra_forbidden":
        return f"{name} is not a field of this request"
    if fault["type"] == "missing":
        return f"{name} is required"
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}"


# The codes of failed jobs whose detail can outlive the dataset.
QUOTE_NO_DATA = ("internal_error", "memory_limit", "time_limit", "worker_died")

DATABASE_DOWN = problem(503, "database_unavailable", "The database does not answer, or cannot write. Try again soon.")
INTERNAL = problem(500, "internal_error", "The service met a fault of its own. Its log says where.")
