"""What all routes share: how they are described, and paging."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from fastapi import Query

PROBLEM_JSON = "application/problem+json"

# Keys of a route's `openapi_extra`.
FOR_ANY_KEY = "x-for-score-only-keys"
AUDITED_AS = "x-audited-as"

Limit = Annotated[int, Query(ge=1, le=500, description="The most items to return.")]
Cursor = Annotated[int | None, Query(ge=0, lt=2**31, description="The `next_cursor` of the page before.")]


def problems(descriptions: Mapping[int, str]) -> dict[int | str, dict[str, Any]]:
    """A route's refusals, for the OpenAPI document."""
    content = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": text, "content": content} for status, text in descriptions.items()}


def made_object(headers: Iterable[tuple[bytes, bytes]]) -> tuple[str, str]:
    """The collection and the id in a creation's `Location`."""
    *_, collection, object_id = dict(headers)[b"location"].decode().split("/")
    return collection, object_id


def media_type(content_type: str | None) -> str:
    return (content_type or "").partition(";")[0].strip().lower()
