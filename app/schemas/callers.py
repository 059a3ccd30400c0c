"""Who is asking, and what they have done and stored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from lssfit.errors import Plain

DEFAULT_TENANT = "default"  # Owns what is stored while no key exists.

Kind = Literal["dataset", "job", "model", "key", "backup"]
Action = Literal[
    "created",
    "read",
    "listed",
    "analysed",
    "scored",
    "exported",
    "cancelled",
    "deleted",
    "expired",
    "revoked",
    "restored",
]


@dataclass(frozen=True)
class Caller:
    tenant: str
    actor: str  # as in `AuditEvent`
    request_id: str | None = None


class AuditEvent(Plain):
    time: datetime
    tenant: str
    actor: str
    """A key's id; or `local` while no key exists, `operator` for the command line, and `retention`."""

    action: Action
    kind: Kind
    object_id: str | None
    """Null for a list."""

    request_id: str | None
    """As in the log, and in the header `X-Request-ID`."""


class Usage(Plain):
    tenant: str
    stored_bytes: int
    max_stored_bytes: int
    queued_jobs: int
    max_queued_jobs: int
