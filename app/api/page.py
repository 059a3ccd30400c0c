"""The page at /. Its files hold no data and so need no key; it gets the rest from the API, as any client does."""

from importlib import resources

from fastapi import APIRouter, Response

from app.api.access import PAGE_ASSETS
from app.schemas.problems import RefusalError

_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "csv": "text/csv",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self';"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
# The report has inline styles, and so is shown in a frame with a policy of its own, under which no script runs.
_FRAME_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'self'"
)
_HEADERS = {"Cache-Control": "no-cache", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}


def add_routes(router: APIRouter) -> None:
    files = [*(resources.files("app") / "page").iterdir(), resources.files("lssfit") / "examples" / "growth.csv"]
    contents = {file.name: file.read_bytes() for file in files if file.name.rpartition(".")[2] in _MEDIA_TYPES}

    def served(name: str) -> Response:
        headers = _HEADERS | {"Content-Security-Policy": _FRAME_POLICY if name == "frame.html" else _POLICY}
        return Response(contents[name], headers=headers, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])

    @router.get("/", include_in_schema=False)
    async def page() -> Response:
        return served("index.html")

    @router.get(f"{PAGE_ASSETS}/{{name}}", include_in_schema=False)
    async def page_asset(name: str) -> Response:
        if name not in contents:
            raise RefusalError(404, "not_found", "The page has no such file.")
        return served(name)
