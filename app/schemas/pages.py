"""One page of a list."""

from lssfit.errors import Plain


class Page[Item](Plain):
    items: list[Item]
    """Newest first."""

    next_cursor: int | None
    """Pass this as `cursor` for the next page; null on the last."""
