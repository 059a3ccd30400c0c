"""Turns every refusal into a problem document."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from app.api.conventions import PROBLEM_JSON
from app.logs import describe_fault
from app.schemas.problems import (
    DATABASE_DOWN,
    INTERNAL,
    Problem,
    RefusalError,
    engine_problem,
    invalid_request,
    problem,
)
from app.settings import Settings
from app.store.database import UNAVAILABLE
from lssfit.errors import LssfitError

_EXPECTED = (RefusalError, LssfitError, RequestValidationError, HTTPException, ClientDisconnect)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "2"}, 503: {"Retry-After": "2"}}


def handle_errors(app: FastAPI, settings: Settings) -> None:
    async def respond(request: Request, error: Exception) -> Response:
        over = isinstance(error, HTTPException) and error.status_code == 413
        return refusal(request.scope, too_large(settings) if over else error)

    for kind in (*_EXPECTED, *UNAVAILABLE, Exception):
        app.add_exception_handler(kind, respond)


def refusal(scope: Scope, error: Exception) -> Response:
    document = _problem(error)
    scope["log"] |= {"code": document.code} | ({} if isinstance(error, _EXPECTED) else describe_fault(error))
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS.get(document.status)
    return Response(document.model_dump_json(), document.status, headers, PROBLEM_JSON)


def too_large(settings: Settings) -> RefusalError:
    limits = f"{settings.max_upload_megabytes} MB for a dataset or a model, {settings.max_body_megabytes} MB elsewhere"
    return RefusalError(413, "body_too_large", f"The body is over the limit: {limits}.")


def _problem(error: Exception) -> Problem:
    match error:
        case RefusalError():
            return error.problem
        case LssfitError():
            return engine_problem(error)
        case RequestValidationError():
            return invalid_request(error.errors()).problem
        case HTTPException(status_code=404):
            return problem(404, "not_found", "There is no such route. /docs lists them.")
        case HTTPException():
            return problem(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail)
        case ClientDisconnect():
            return problem(400, "bad_request", "The connection closed before the body had arrived.")
    return DATABASE_DOWN if isinstance(error, UNAVAILABLE) else INTERNAL
