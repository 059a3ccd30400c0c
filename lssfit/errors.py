"""Errors that name their cause, and the warnings that accompany a right answer."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict


class LssfitError(ValueError):
    """Input that cannot be served. `code` is for programs and `detail` for people."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail

    def prefixed(self, context: str) -> Self:
        """The same error, saying which part of a larger request met it."""
        return type(self)(self.code, f"{context} {self.detail}")


class SpecError(LssfitError):
    """The model that was asked for is not valid."""


class DataError(LssfitError):
    """The table cannot be read, or does not suit the model."""


class FitError(LssfitError):
    """The likelihood has no maximum, or it was not reached."""


class Plain(BaseModel):
    """Immutable data that goes to and from JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Notice(Plain):
    """A warning: something to know about an answer that is still right."""

    code: str
    message: str


def quoted(text: str) -> str:
    """Users' text, cut short enough for a message."""
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"


def listed(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown


def suggestion(name: str, known: Iterable[str]) -> str:
    """The nearest known name as a question, or failing that the choices."""
    names = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in reversed(names)}
    nearest = difflib.get_close_matches(name.casefold()[:100], by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {quoted(by_folded[nearest[0]])}?"
    return f"The choices are {listed([quoted(choice) for choice in names], 20)}."
