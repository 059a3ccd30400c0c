"""`lssfit keys`. A change is in force in every running service by the time the command returns."""

import sys
import time
from argparse import Namespace
from datetime import UTC, datetime

from app.cli.failures import opened_store
from app.schemas.callers import DEFAULT_TENANT, Caller
from app.settings import Settings
from app.store.keys import FRESH_SECONDS


def create(settings: Settings, options: Namespace) -> None:
    with opened_store(settings, create=True) as store:
        first = not store.keys.all()
        key_id, secret = store.keys.create(options.tenant, options.name, score_only=options.score_only)
        unreachable = (
            options.tenant != DEFAULT_TENANT and store.admissions.usage(Caller(DEFAULT_TENANT, "")).stored_bytes
        )
    time.sleep(FRESH_SECONDS)
    print(f"Key {key_id} for {options.tenant}, in {store.database.name}. It is shown only now.", file=sys.stderr)
    if first:
        earlier = f" What was stored before belongs to the tenant `{DEFAULT_TENANT}`." if unreachable else ""
        print(f"From now on every request needs a key.{earlier}", file=sys.stderr)
    print(secret)


def show(settings: Settings, _: Namespace) -> None:
    with opened_store(settings) as store:
        keys = store.keys.all()
    rows = [("id", "tenant", "may", "created", "revoked", "name")] + [
        (k.id, k.tenant, "score" if k.score_only else "all", _day(k.created_at), _day(k.revoked_at), k.name)
        for k in keys
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def revoke(settings: Settings, options: Namespace) -> None:
    with opened_store(settings) as store:
        store.keys.revoke(options.id)
    time.sleep(FRESH_SECONDS)


def _day(seconds: float | None) -> str:
    return "-" if seconds is None else datetime.fromtimestamp(seconds, UTC).date().isoformat()
