"""The outermost layer: keeps web pages out, and what the framework says for itself within the contract."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.conventions import problem_response
from app.api.errors import TOO_LARGE
from app.logs import describe_fault, log
from app.schemas.problems import problem

_LOCAL_NAMES = (b"127.0.0.1", b"localhost", b"[::1]")
_FOREIGN = problem(
    403,
    "foreign_origin",
    "The service answers only to this machine. The Host header must be localhost or 127.0.0.1, and Origin the same.",
)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if not _is_local(dict(scope["headers"])):
            return await problem_response(_FOREIGN)(scope, receive, send)
        replaced = False

        async def send_checked(message: Message) -> None:
            nonlocal replaced
            # A Content-Length over the limit gets a plain-text answer that no exception handler sees.
            if message.get("status") == TOO_LARGE.status:
                replaced = True
                await problem_response(TOO_LARGE)(scope, receive, send)
            elif not replaced:
                await send(message)

        try:
            return await self._app(scope, receive, send_checked)
        except Exception as error:  # It has been answered. The server would go on to log its message.
            return log.error("A request failed: %s", describe_fault(error))


def _is_local(headers: dict[bytes, bytes]) -> bool:
    """A page in the user's browser can reach loopback, directly or by pointing its own name at it."""
    host = headers.get(b"host", b"").lower()
    name = host if host.endswith(b"]") else host.rsplit(b":", 1)[0]
    return name in _LOCAL_NAMES and headers.get(b"origin", b"http://" + host).lower() == b"http://" + host
