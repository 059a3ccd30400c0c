"""Turns every refusal into a problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.api.conventions import MOST_JSON_BYTES, MOST_UPLOAD_BYTES, problem_response
from app.schemas.problems import INTERNAL, Problem, RefusalError, engine_problem, problem
from lssfit.errors import LssfitError, listed

TOO_LARGE = problem(
    413,
    "body_too_large",
    f"The body is over the limit: {MOST_UPLOAD_BYTES >> 20} MB for a dataset, {MOST_JSON_BYTES >> 20} MB elsewhere.",
)


def handle_errors(app: FastAPI) -> None:
    for kind in (RefusalError, LssfitError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _respond)


async def _respond(_: Request, error: Exception) -> Response:
    return problem_response(_problem(error), error.headers if isinstance(error, HTTPException) else None)


def _problem(error: Exception) -> Problem:
    match error:
        case RefusalError():
            return error.problem
        case LssfitError():
            return engine_problem(error)
        case RequestValidationError():
            # Not FastAPI's own answer, which echoes the input and so the patients' rows.
            return problem(422, "invalid_request", f"{listed([_describe(fault) for fault in error.errors()], 5)}.")
        case HTTPException(status_code=413):
            return TOO_LARGE
        case HTTPException(status_code=404):
            return problem(404, "not_found", "There is no such route. /docs lists them.")
        case HTTPException():
            return problem(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail)
        case ClientDisconnect():
            return problem(400, "bad_request", "The connection closed before the body had arrived.")
    return INTERNAL


def _describe(fault: Mapping[str, Any]) -> str:
    place, *path = fault["loc"]
    name = f"`{'.'.join(str(step)[:60] for step in path)}`" if path else f"The {place}"
    if fault["type"] == "extra_forbidden":
        return f"{name} is not a field of this request"
    if fault["type"] == "missing":
        return f"{name} is required"
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}"
