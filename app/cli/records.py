"""`lssfit audit`, `lssfit backup` and `lssfit restore`."""

import signal
import sys
from argparse import Namespace

from app.cli.failures import opened_store
from app.settings import Settings
from app.store import backups


def audit(settings: Settings, options: Namespace) -> None:
    with opened_store(settings) as store:
        for event in store.audit.everything(options.tenant, options.object_id):
            print(event.model_dump_json())


def back_up(settings: Settings, options: Namespace) -> None:
    _clean_up_on_sigterm()
    with opened_store(settings) as store:
        backups.back_up(store.database, options.file)


def restore(settings: Settings, options: Namespace) -> None:
    _clean_up_on_sigterm()
    with opened_store(settings, create=True) as store:
        backups.restore(store.database, options.file)


def _clean_up_on_sigterm() -> None:
    """An unfinished copy holds patient data."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
