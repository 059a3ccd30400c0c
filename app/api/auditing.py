"""Puts each read on the audit trail before its answer leaves. The store records changes, in their own transactions."""

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.conventions import AUDITED_AS, made_object
from app.api.errors import refusal
from app.schemas.callers import Action, Caller, Kind
from app.store.audit import Audit

_KINDS: dict[str, Kind] = {"datasets": "dataset", "jobs": "job", "models": "model"}


class Auditing:
    def __init__(self, app: ASGIApp, audit: Audit) -> None:
        self._app, self._audit = app, audit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        withheld = False

        async def send_once_recorded(message: Message) -> None:
            nonlocal withheld
            if "status" in message and (use := _use(scope, message)) and not self._audit.is_recorded(*use):
                try:
                    await run_in_threadpool(self._audit.record_use, *use)
                except Exception as error:
                    withheld = True
                    await refusal(scope, error)(scope, receive, send)
            if not withheld:
                await send(message)

        await self._app(scope, receive, send_once_recorded if "caller" in scope else send)


def _use(scope: Scope, answer: Message) -> tuple[Caller, Action, Kind, str | None] | None:
    """Every GET under a kind's path counts, so that a new route cannot be forgotten."""
    if answer["status"] in (201, 202) and b"idempotent-replayed" in dict(answer["headers"]):
        kinds, made = made_object(answer["headers"])
        return scope["caller"], "read", _KINDS[kinds], made
    if answer["status"] != 200:
        return None
    route = scope["route"]
    kind = _KINDS.get(route.path.removeprefix("/v1/").partition("/")[0])
    action = (route.openapi_extra or {}).get(AUDITED_AS)
    if kind is None or not (action or scope["method"] == "GET"):
        return None
    object_id = scope["path_params"].get(f"{kind}_id")
    return scope["caller"], action or ("read" if object_id else "listed"), kind, object_id
