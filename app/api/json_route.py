"""Routes that take strict JSON."""

from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from app.api.conventions import media_type
from app.api.turns import HEAVY_BYTES
from app.schemas.problems import RefusalError
from app.settings import Settings
from lssfit.tables.records import check_json_size, invalid_json

_TABLES = ("data", "rows")
_MOST_OTHER_VALUES = 5_000
JSON_BODY_PROBLEMS = {
    400: "The body is not JSON.",
    413: "The body is too large.",
    415: "The body is not labelled JSON.",
    429: "The tenant has too much in progress.",
}


class JsonBodyRoute(APIRoute):
    """A route whose endpoint takes a JSON body as `request`, with `caller`, path parameters and headers.

    The endpoint returns a response, or else a coroutine for one, which is awaited once the body has been let go.
    FastAPI describes the route, but its handler is not used: that parses NaN and 1e999 as numbers, and costs a third
    of a one-row prediction.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        schema = get_type_hints(self.endpoint)["request"]
        headers = {field.name: field.alias for field in self.dependant.header_params}

        async def begin(request: Request) -> Any:
            raw = b"".join([chunk async for chunk in request.stream()])
            state, caller, heavy = request.app.state, request.scope["caller"], len(raw) >= HEAVY_BYTES
            given = {name: request.headers.get(alias) for name, alias in headers.items()}
            async with state.turns.take(caller, heavy=heavy):
                parsing = (raw, schema, state.settings)
                body = await run_in_threadpool(_parsed, *parsing) if heavy else _parsed(*parsing)
                return await self.endpoint(request=body, caller=caller, **request.path_params, **given)

        async def handle(request: Request) -> Response:
            if not media_type(request.headers.get("content-type")).endswith(("/json", "+json")):
                detail = "Send the body as JSON, with the header 'Content-Type: application/json'."
                raise RefusalError(415, "unsupported_media_type", detail)
            answer = await begin(request)
            return answer if isinstance(answer, Response) else await answer

        return handle


def _parsed(raw: bytes, schema: type[BaseModel], settings: Settings) -> BaseModel:
    check_json_size(raw, settings)
    try:
        document = orjson.loads(raw)
        if len(raw) > _MOST_OTHER_VALUES:
            _check_other_values(document)
        return schema.model_validate(document, context=settings)
    except orjson.JSONDecodeError as error:
        raise RefusalError(400, "invalid_json", invalid_json(error).detail) from None
    except ValidationError as error:
        raise RequestValidationError([{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]) from None


def _check_other_values(document: object) -> None:
    """Validation makes an error for each wrong value, a thousand times its size. In a table it stops at the first."""
    left, pending = _MOST_OTHER_VALUES, [document]
    while pending:
        if isinstance(node := pending.pop(), dict | list):
            if (left := left - len(node)) < 0:
                detail = f"Besides its rows, the body has more than {_MOST_OTHER_VALUES:,} values, the limit."
                raise RefusalError(422, "too_many_values", detail)
            if isinstance(node, list):
                pending += node
            else:
                pending += [value for name, value in node.items() if node is not document or name not in _TABLES]
