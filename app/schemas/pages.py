"""One page of a list."""

from typing import Generic, TypeVar

from lssfit.errors import Plain

Item = TypeVar("Item")


class Page(Plain, Generic[Item]):
    items: list[Item]
    """Newest first."""

    next_cursor: int | None
    """Pass this as `cursor` for the next page; null on the last."""
