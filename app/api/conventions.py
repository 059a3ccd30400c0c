"""What all routes share: strict JSON in, problem documents out, and paging."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Annotated, Any, get_type_hints

import orjson
from fastapi import Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from app.schemas.problems import Problem, RefusalError
from lssfit.tables.records import invalid_json

PROBLEM_JSON = "application/problem+json"
MOST_UPLOAD_BYTES = 512 * 2**20
MOST_JSON_BYTES = 64 * 2**20
_QUICK_BYTES = 2**16
JSON_BODY_PROBLEMS = {
    400: "The body is not JSON.",
    413: "The body is too large.",
    415: "The body is not labelled JSON.",
}

Limit = Annotated[int, Query(ge=1, le=500, description="The most items to return.")]
Cursor = Annotated[int | None, Query(ge=0, lt=2**31, description="The `next_cursor` of the page before.")]


def problem_response(document: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(document.model_dump_json(), document.status, headers, PROBLEM_JSON)


def problems(descriptions: Mapping[int, str]) -> dict[int | str, dict[str, Any]]:
    """A route's refusals, for the OpenAPI document."""
    content = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": text, "content": content} for status, text in descriptions.items()}


def media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].strip().lower()


class JsonBodyRoute(APIRoute):
    """A route whose endpoint takes a JSON body as `request`, with path parameters and headers, and returns a response.

    FastAPI describes it, but its handler is not used: that parses NaN and 1e999 as numbers, and costs a third of a
    one-row prediction.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        schema = get_type_hints(self.endpoint)["request"]
        headers = [field.name for field in self.dependant.header_params]

        async def handle(request: Request) -> Response:
            if not media_type(request.headers.get("content-type")).endswith(("/json", "+json")):
                detail = "Send the body as JSON, with the header 'Content-Type: application/json'."
                raise RefusalError(415, "unsupported_media_type", detail)
            raw = await request.body()
            body = _parsed(raw, schema) if len(raw) < _QUICK_BYTES else await run_in_threadpool(_parsed, raw, schema)
            given = {name: request.headers.get(name) for name in headers}
            return await self.endpoint(request=body, **request.path_params, **given)

        return handle


def _parsed(raw: bytes, schema: type[BaseModel]) -> BaseModel:
    try:
        return schema.model_validate(orjson.loads(raw))
    except orjson.JSONDecodeError as error:
        raise RefusalError(400, "invalid_json", invalid_json(error).detail) from None
    except ValidationError as error:
        raise RequestValidationError([{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]) from None
