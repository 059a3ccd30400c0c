"""The tables, and every SQL statement."""

from app.store.database import Database
from app.store.datasets import Datasets
from app.store.jobs import Jobs
from app.store.models import Models


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.datasets = Datasets(database)
        self.jobs = Jobs(database)
        self.models = Models(database)
