"""The tables, and every SQL statement. Whatever finds an object for a caller looks only in the caller's tenant."""

from contextlib import suppress

from app.schemas.callers import Caller
from app.schemas.datasets import Dataset
from app.schemas.problems import RefusalError
from app.settings import Place, Settings
from app.store.admissions import Admissions
from app.store.audit import Audit
from app.store.database import Database, StoreError
from app.store.datasets import Datasets
from app.store.heartbeats import Heartbeats
from app.store.jobs import Jobs
from app.store.keys import Keys
from app.store.models import Models
from app.store.queue import Queue
from app.store.scores import Scores
from app.store.sqlite import Sqlite


class Store:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.database = database
        self.admissions = Admissions(database, settings)
        self.datasets = Datasets(database, self.admissions)
        self.jobs = Jobs(database, self.admissions)
        self.models = Models(database, self.admissions)
        self.queue = Queue(database, settings.lease_seconds)
        self.scores = Scores(database)
        self.keys = Keys(database)
        self.audit = Audit(database)
        self.heartbeats = Heartbeats(database)

    def dataset_of(self, caller: Caller, model_id: str) -> Dataset:
        """That which a model was fitted to."""
        cause = "They came inline, or the model was imported. Upload them as a dataset, and fit to that."
        if dataset_id := self.models.result(caller, model_id).dataset_id:
            with suppress(RefusalError):
                return self.datasets.get(caller, dataset_id)
            cause = "Their dataset has been deleted."
        raise RefusalError(409, "rows_gone", f"This needs the rows that the model was fitted to. {cause}")

    def check(self) -> None:
        """Raises if the database is unavailable. Reading proves little once a write has failed, as on a full disk."""
        self.database.ping()
        if self.database.write_failed:
            self.heartbeats.beat("check", 0)
            self.database.write_failed = False


def open_database(place: Place, *, create: bool) -> Database:
    """With `create`, makes or upgrades it. Without, it must exist and be up to date."""
    database: Database
    if place.database_url:
        from app.store.postgres import Postgres  # noqa: PLC0415 - the driver would slow every embedded start

        database = Postgres(place.database_url)
    else:
        file = place.data_dir / "lssfit.sqlite3"
        if not (create or file.exists()):
            raise StoreError(f"There is no database in {place.data_dir}. Give --data-dir or --database-url.")
        place.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = Sqlite(file)
    try:
        database.upgrade() if create else database.require_current()
    except BaseException:
        database.close()
        raise
    return database
