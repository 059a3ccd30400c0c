"""Routes that take strict JSON."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from app.api.apart import LARGE_BYTES
from app.api.conventions import media_type
from app.api.turns import HEAVY_BYTES
from app.reading import parse_body
from app.schemas.problems import RefusalError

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
        apart = getattr(self.endpoint, "of_large_body", None)

        async def begin(request: Request) -> Any:
            raw = b"".join([chunk async for chunk in request.stream()])
            state, caller, heavy = request.app.state, request.scope["caller"], len(raw) >= HEAVY_BYTES
            given = {name: request.headers.get(alias) for name, alias in headers.items()}
            if apart and len(raw) >= LARGE_BYTES:
                return await apart(raw, caller=caller, **request.path_params, **given)
            async with state.turns.take(caller, heavy=heavy):
                parsing = (raw, schema, state.settings)
                body = await run_in_threadpool(parse_body, *parsing) if heavy else parse_body(*parsing)
                return await self.endpoint(request=body, caller=caller, **request.path_params, **given)

        async def handle(request: Request) -> Response:
            if not media_type(request.headers.get("content-type")).endswith(("/json", "+json")):
                detail = "Send the body as JSON, with the header 'Content-Type: application/json'."
                raise RefusalError(415, "unsupported_media_type", detail)
            answer = await begin(request)
            return answer if isinstance(answer, Response) else await answer

        return handle


def of_large_body(endpoint: Any) -> Callable[[Callable[..., Any]], None]:
    """Names what takes the endpoint's place for a large body. It gets the bytes, to have another process parse them."""
    return partial(setattr, endpoint, "of_large_body")
