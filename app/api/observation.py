"""The outermost layer: gives each request an id, a log line and its metrics."""

import logging
import os
import re
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import metrics
from app.api.conventions import made_object
from app.logs import describe_fault, log

_CALLERS_ID = re.compile(rb"[A-Za-z0-9._-]{1,64}")
_OWN_ID = re.compile(r"[0-9a-f]{32}")
_PROBES = ("/healthz", "/readyz", "/metrics")


class Observation:
    """Inner layers add to the log line through `scope["log"]`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 0
        scope["header_values"] = headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"")
        if not _CALLERS_ID.fullmatch(request_id):
            request_id = os.urandom(8).hex().encode()
        scope["log"] = fields = {"request_id": request_id.decode()}

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if status in (201, 202):
                    kinds, made = made_object(message["headers"])
                    fields[f"{kinds.removesuffix('s')}_id"] = made
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception as error:  # It has been answered. The server would go on to log its message.
            fields |= describe_fault(error)
        finally:
            _record(scope, status, time.perf_counter() - began)
        return None


def _record(scope: Scope, status: int, seconds: float) -> None:
    # The path itself is the caller's text, and could hold anything.
    method, route = scope["method"], getattr(scope.get("route"), "path", "")
    metrics.REQUESTS.labels(method, route, status).inc()
    metrics.REQUEST_SECONDS.labels(method, route).observe(seconds)
    level = logging.DEBUG if route in _PROBES else logging.ERROR if status >= 500 else logging.INFO
    ids = {name: value for name, value in scope.get("path_params", {}).items() if _OWN_ID.fullmatch(value)}
    log(level, "request", method=method, route=route, status=status, seconds=round(seconds, 4), **ids | scope["log"])
