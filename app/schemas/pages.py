"""One page of a list."""

from typing import Generic, TypeVar

from pydantic import ConfigDict, Field

from lssfit.errors import Plain

Item = TypeVar("Item")


class Page(Plain, Generic[Item]):
    # Before Python 3.13, pydantic searches the whole stack for the source of each `Page[…]`, which slows every start.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[Item] = Field(description="Newest first.")
    next_cursor: int | None = Field(description="Pass this as `cursor` for the next page; null on the last.")
