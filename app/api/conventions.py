"""What all routes share: strict JSON in, problem documents out, and paging."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Annotated, Any

import orjson
from fastapi import Query, Request, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from app.schemas.problems import Problem, problem
from lssfit.tables.records import invalid_json

PROBLEM_JSON = "application/problem+json"
MOST_UPLOAD_BYTES = 512 * 2**20
MOST_JSON_BYTES = 64 * 2**20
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


class _StrictRequest(Request):
    async def json(self) -> Any:
        try:
            return orjson.loads(await self.body())
        except orjson.JSONDecodeError as error:
            # FastAPI lets only this class of error through from here.
            raise HTTPException(400, problem(400, "invalid_json", invalid_json(error).detail)) from None  # type: ignore[arg-type]


class StrictRoute(APIRoute):
    """Python's own JSON parser would accept NaN, Infinity and 1e999."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def strict(request: Request) -> Response:
            if self.body_field and not media_type(request.headers.get("content-type")).endswith(("/json", "+json")):
                detail = "Send the body as JSON, with the header 'Content-Type: application/json'."
                return problem_response(problem(415, "unsupported_media_type", detail))
            return await handler(_StrictRequest(request.scope, request.receive))

        return strict
