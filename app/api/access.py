"""Decides who is calling, before any route runs or any body is read. A new route is closed unless it says otherwise."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Depends, Request
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.conventions import FOR_ANY_KEY
from app.api.errors import refusal
from app.api.keyring import Keyring
from app.schemas.callers import DEFAULT_TENANT, Caller
from app.schemas.problems import RefusalError

PUBLIC_PATHS = ("/", "/healthz", "/readyz", "/docs", "/openapi.json")
ASSETS, PAGE_ASSETS = "/docs/assets", "/assets"
_PUBLIC_FOLDERS = (f"{ASSETS}/", f"{PAGE_ASSETS}/")
_LOCAL_NAMES = (b"127.0.0.1", b"localhost", b"[::1]")
_PROXY_HEADERS = frozenset([b"forwarded", b"x-forwarded-for", b"x-real-ip"])


async def _caller(request: Request) -> Caller:
    return request.scope["caller"]


CurrentCaller = Annotated[Caller, Depends(_caller)]


class Access:
    def __init__(self, app: ASGIApp, keyring: Keyring, routes: Sequence[APIRoute], host: str) -> None:
        self._app, self._keyring = app, keyring
        self._scoring = [route for route in routes if FOR_ANY_KEY in (route.openapi_extra or {})]
        self._local_names = (*_LOCAL_NAMES, host.encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                await self._admit(scope)
            except Exception as error:
                return await refusal(scope, error)(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _admit(self, scope: Scope) -> None:
        headers, path, request_id = scope["header_values"], scope["path"], scope["log"]["request_id"]
        public, local = path in PUBLIC_PATHS or path.startswith(_PUBLIC_FOLDERS), self._is_local(headers)
        if public and local:  # Without a look at the database, which may be down.
            return
        if not await self._keyring.required():
            if not local:
                detail = (
                    "Until it has an API key, the service answers only to this machine: the Host header must be"
                    " localhost or 127.0.0.1, Origin the same, and no proxy may be in between."
                )
                raise RefusalError(403, "foreign_origin", detail)
            scope["caller"] = Caller(DEFAULT_TENANT, "local", request_id)
        elif not public:
            scope["caller"] = await self._key_holder(scope, request_id)

    async def _key_holder(self, scope: Scope, request_id: str) -> Caller:
        scheme, _, secret = scope["header_values"].get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise RefusalError(401, "key_required", "Send an API key, in the header 'Authorization: Bearer KEY'.")
        key = await self._keyring.find(secret.strip())
        if key is None:
            raise RefusalError(401, "invalid_key", "The API key is not known, or has been revoked.")
        scope["log"] |= {"tenant": key.tenant, "key_id": key.id}
        if key.score_only and not any(_matches(route, scope) for route in self._scoring):
            raise RefusalError(403, "score_only", "This API key may only score rows against stored models.")
        return Caller(key.tenant, key.id, request_id)

    def _is_local(self, headers: dict[bytes, bytes]) -> bool:
        """A page in the user's browser can reach loopback, directly or by pointing its own name at it."""
        host = headers.get(b"host", b"").lower()
        name, origin = host if host.endswith(b"]") else host.rsplit(b":", 1)[0], b"http://" + host
        direct = _PROXY_HEADERS.isdisjoint(headers)
        return direct and name in self._local_names and headers.get(b"origin", origin).lower() == origin


def _matches(route: APIRoute, scope: Scope) -> bool:
    return scope["method"] in (route.methods or ()) and route.path_regex.match(scope["path"]) is not None
