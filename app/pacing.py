"""Holds work that a request waits for to its time."""

import time

from app.schemas.problems import RefusalError
from lssfit.progress import Report

_SECONDS_TO_JUDGE_PACE = 1


def pace(limit: float, subject: str) -> Report:
    """Ends a turn as soon as it is plain that the work would pass the limit."""
    began = time.monotonic()

    def check(share: float) -> None:
        spent = time.monotonic() - began
        if spent > limit or (spent > _SECONDS_TO_JUDGE_PACE and spent > 2 * limit * share):
            detail = f"{subject} would take more than {limit:g} seconds, the limit. Send fewer of them at a time."
            raise RefusalError(422, "time_limit", detail)

    return check
