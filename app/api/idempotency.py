"""`Idempotency-Key`: a request that is sent again gets what the first one made."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Header

from app.schemas.callers import Caller
from app.schemas.problems import RefusalError
from app.store.admissions import IDEMPOTENCY_HOURS, Admissions, AlreadyCreatedError, Once

_LONGEST = 255
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        description=f"Up to {_LONGEST} characters, such as a UUID. For {IDEMPOTENCY_HOURS} hours, the same request"
        " with the same key answers with the object that the first one made.",
    ),
]
CREATION_PROBLEMS = {
    410: "What this Idempotency-Key made has been deleted.",
    413: "The body is too large, or the tenant's storage is full.",
    429: "The tenant has too much in progress.",
}


@dataclass(frozen=True)
class Creation:
    admissions: Admissions
    caller: Caller
    key: str | None
    route: str
    content: Callable[[], bytes]  # what makes two requests the same

    def once[Made](self, make: Callable[[Once | None], Made], find: Callable[[Caller, str], Made]) -> tuple[Made, bool]:
        """Also returns whether an earlier request made it."""
        if self.key is None:
            return make(None), False
        if not 0 < len(self.key) <= _LONGEST:
            raise RefusalError(422, "invalid_request", f"An Idempotency-Key has from 1 to {_LONGEST} characters.")
        once = Once(_digest(self.key.encode()), _digest(f"{self.route} {_digest(self.content())}".encode()))
        try:
            self.admissions.refuse_repeat(self.caller, once)
            return make(once), False
        except AlreadyCreatedError as earlier:
            object_id = earlier.object_id
        try:
            return find(self.caller, object_id), True
        except RefusalError:
            detail = "What this Idempotency-Key made has been deleted. Use a new key to make it again."
            raise RefusalError(410, "already_deleted", detail) from None


def creation_headers(location: str, *, replayed: bool) -> dict[str, str]:
    return {"Location": location} | ({"Idempotent-Replayed": "true"} if replayed else {})


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
