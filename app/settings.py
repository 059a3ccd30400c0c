"""What an operator can set. Each field is an option and an environment variable: --job-seconds, LSSFIT_JOB_SECONDS."""

import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Literal

import psutil

from lssfit.limits import Limits

_HALF_THE_MEMORY = psutil.virtual_memory().total // 2**21


@dataclass(frozen=True)
class Place:
    """Where the data are."""

    data_dir: Annotated[Path, "the folder for the SQLite database"] = Path("lssfit-data")
    database_url: Annotated[str | None, "a PostgreSQL URL, in place of SQLite"] = field(default=None, repr=False)


@dataclass(frozen=True)
class Settings(Limits, Place):
    broker_url: Annotated[str | None, "a Redis URL, to run jobs in `lssfit worker`"] = field(default=None, repr=False)
    host: Annotated[str, "the address to listen on; any but loopback needs an API key to exist"] = "127.0.0.1"
    port: Annotated[int, "the port to listen on; 0 takes a free one"] = 8000
    workers: Annotated[int, "how many long jobs run at once"] = min(os.cpu_count() or 1, 4)
    job_cores: Annotated[int, "how many cores one job uses"] = os.cpu_count() or 1
    retention_days: Annotated[float | None, "the age at which datasets and ended jobs are erased"] = None
    log_level: Annotated[Literal["debug", "info", "warning", "error"], "the least level to log"] = "info"

    quick_seconds: Annotated[float, "the time after which a quick job counts as long"] = 5
    drain_seconds: Annotated[float, "how long running jobs get to finish, after SIGTERM"] = 20
    lease_seconds: Annotated[float, "the silence after which a worker's jobs go to another"] = 30
    poll_seconds: Annotated[float, "how often to ask the database for news that no message brought"] = 1

    max_upload_megabytes: Annotated[int, "the size of a table's or a model's file"] = 512
    max_body_megabytes: Annotated[int, "the size of any other body"] = 64
    max_prediction_rows: Annotated[int, "the rows of one request for predictions"] = 100_000
    max_prediction_values: Annotated[int, "its rows times its quantiles and `cdf_at`"] = 2_000_000
    prediction_seconds: Annotated[float, "its time for intervals and new levels of random(), and an evaluation's"] = 60
    view_seconds: Annotated[float, "the time for one plot, report or file of fitted values"] = 120
    max_queued_jobs: Annotated[int, "a tenant's queued jobs"] = 10_000
    max_tenant_megabytes: Annotated[int, "what a tenant stores"] = 100_000
    job_seconds: Annotated[float, "the time after which a job fails"] = 3600
    job_megabytes: Annotated[int, "the memory above which a job fails"] = _HALF_THE_MEMORY

    @property
    def without_secrets(self) -> Settings:
        """For a compute process."""
        return replace(self, database_url=None, broker_url=None)

    @property
    def limits(self) -> Limits:
        """The engine's share, which holds no password."""
        return Limits(**{own.name: getattr(self, own.name) for own in fields(Limits)})
