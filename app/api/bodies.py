"""Bounds the memory that a tenant's requests hold, and words the framework's refusal of one that is too large."""

from collections import Counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import refusal, too_large
from app.schemas.problems import RefusalError
from app.settings import Settings

_ALWAYS_WELCOME = 2**20


class Bodies:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._megabytes = 2 * max(settings.max_upload_megabytes, settings.max_body_megabytes)
        self._held: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        tenant = scope["caller"].tenant if "caller" in scope else ""
        received, replaced = 0, False

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += (size := len(message.get("body", b"")))
            self._held[tenant] += size
            if received > _ALWAYS_WELCOME and self._held[tenant] > self._megabytes << 20:
                detail = f"The tenant's requests in progress hold over {self._megabytes:,} MB. Send fewer at a time."
                raise RefusalError(429, "too_many_uploads", detail)
            return message

        async def send_checked(message: Message) -> None:
            nonlocal replaced
            # A Content-Length over the limit gets a plain-text answer that no exception handler sees.
            if message.get("status") == 413 and dict(message["headers"])[b"content-type"].startswith(b"text/"):
                replaced = True
                await refusal(scope, too_large(self._settings))(scope, receive, send)
            elif not replaced:
                await send(message)

        try:
            return await self._app(scope, receive_counted, send_checked)
        finally:
            self._held[tenant] -= received
