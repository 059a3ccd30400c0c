"""`lssfit audit`, `lssfit backup` and `lssfit restore`."""

from argparse import Namespace

from app.cli.failures import opened_store
from app.settings import Settings
from app.store import backups


def audit(settings: Settings, options: Namespace) -> None:
    with opened_store(settings) as store:
        for event in store.audit.everything(options.tenant, options.object_id):
            print(event.model_dump_json())


def back_up(settings: Settings, options: Namespace) -> None:
    with opened_store(settings) as store:
        backups.back_up(store.database, options.file)


def restore(settings: Settings, options: Namespace) -> None:
    with opened_store(settings, create=True) as store:
        backups.restore(store.database, options.file)
