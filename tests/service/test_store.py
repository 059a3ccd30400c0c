import math

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.analyses.registry import JobInputs
from app.schemas.problems import INTERNAL
from app.store import Store
from app.store.database import Database
from app.store.jobs import MOST_ATTEMPTS
from app.store.tables import metadata
from lssfit.tables.table import Numeric, Table
from workers.tasks import Task, perform


@pytest.fixture
def store(tmp_path):
    store = Store(Database(tmp_path / "a 100% odd?name.sqlite3"))
    store.database.upgrade()
    yield store
    store.database.close()


@pytest.fixture
def job_id(store):
    return store.jobs.add("fits", {}, ["y"], store.datasets.add(Table(1, {"y": Numeric(np.ones(1))})), None)


def test_the_migrations_build_the_schema_that_the_code_expects(store):
    store.database.upgrade()
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_only_the_current_attempt_can_end_a_job(store, job_id):
    stale = store.jobs.claim(job_id)
    assert store.jobs.claim(job_id) is None
    store.jobs.recover(0)
    assert store.jobs.owns(stale)
    store.jobs.recover(math.inf)
    current = store.jobs.claim(job_id)
    store.jobs.fail(stale, INTERNAL)
    store.jobs.succeed(current, {"answer": 1}, [])
    store.jobs.succeed(current, {"answer": 2}, [])
    job = store.jobs.get(job_id)
    assert (job.status, job.result, job.error) == ("succeeded", {"answer": 1}, None)


def test_a_job_that_keeps_killing_its_process_fails(store, job_id):
    for _ in range(MOST_ATTEMPTS):
        store.jobs.abandon(store.jobs.claim(job_id))
    job = store.jobs.get(job_id)
    assert (job.status, job.error.code) == ("failed", "worker_died")


def test_a_fault_is_logged_without_its_message():
    failure = perform(Task("fits", {"family": 123456}, JobInputs(Table(0, {}), {}, None, "")))
    assert failure.problem == INTERNAL
    assert "ValidationError" in failure.fault and "123456" not in failure.fault
