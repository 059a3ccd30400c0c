"""A file, sent as the body or as the multipart field `file`."""

from dataclasses import dataclass
from typing import Any

from fastapi import Request
from starlette.datastructures import UploadFile

from app.api.conventions import media_type, problems
from app.api.idempotency import CREATION_PROBLEMS
from app.api.turns import HEAVY_BYTES
from app.schemas.problems import RefusalError
from app.settings import Settings

_MULTIPART = {
    "multipart/form-data": {
        "schema": {
            "type": "object",
            "properties": {"file": {"type": "string", "format": "binary"}},
            "required": ["file"],
        }
    }
}
_BY_SUFFIX = {"csv": "text/csv", "tsv": "text/csv", "txt": "text/csv", "json": "application/json"}
_NO_TABLES = ("image/", "audio/", "video/", "application/pdf", "application/xml", "text/xml", "text/html")


@dataclass(frozen=True)
class Upload:
    media_type: str
    content: bytes

    @property
    def heavy(self) -> bool:
        return len(self.content) >= HEAVY_BYTES


def upload_route(content: dict[str, Any], formats: str, settings: Settings) -> dict[str, Any]:
    """The options of a route that creates something from a file."""
    return {
        "status_code": 201,
        "max_body_size": settings.max_upload_megabytes << 20,
        "openapi_extra": {"requestBody": {"required": True, "content": content | _MULTIPART}},
        "responses": problems({**CREATION_PROBLEMS, 400: "The form is malformed.", 415: f"The file is not {formats}."}),
    }


async def uploaded(request: Request, accepted: list[str] | None = None) -> Upload:
    """Without `accepted`, the file may have any label but that of a picture, a page or the like."""
    kind = media_type(request.headers.get("content-type"))
    if kind != "multipart/form-data":
        return Upload(_checked(kind, accepted), await request.body())
    try:
        return await _from_form(request, accepted)
    except OSError:
        detail = "The service has no room for the form's temporary file. Send the file as the body, or try again."
        raise RefusalError(503, "no_room", detail) from None


async def _from_form(request: Request, accepted: list[str] | None) -> Upload:
    async with request.form(max_files=1) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            raise RefusalError(422, "invalid_request", "A multipart upload needs a file in the field `file`.")
        # Browsers and curl label a part by guesswork, so its name counts first.
        suffix = (file.filename or "").rpartition(".")[2].lower()
        return Upload(_checked(_BY_SUFFIX.get(suffix) or media_type(file.content_type), accepted), await file.read())


def _checked(kind: str, accepted: list[str] | None) -> str:
    if kind not in accepted if accepted else kind.startswith(_NO_TABLES):
        wanted = " or ".join(accepted or ["text/csv, or that of xlsx, Parquet, JSON or gzip"])
        raise RefusalError(415, "unsupported_media_type", f"Send the file with Content-Type {wanted}.")
    return kind
