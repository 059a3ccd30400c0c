"""The queue and the ledger, without the processes round them."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from app.schemas.callers import Caller
from app.schemas.datasets import Dataset
from app.schemas.problems import INTERNAL, RefusalError
from app.settings import Place
from app.store import open_database, tables
from app.store.database import StoreError
from app.store.jobs import NewJob
from lssfit.tables.table import Numeric, Table
from tests.rig.client import detail

TABLE = Table(1, {"y": Numeric(np.ones(1))})
LONG = 60
LOCAL = Caller("default", "local")


@pytest.fixture
def store(new_store):
    store = new_store()
    for tenant in "abc":
        store.keys.create(tenant, "", score_only=False)
    return store


def add_job(store, tenant="default", seconds=0):
    return store.jobs.add(Caller(tenant, "test"), None, NewJob("fits", seconds, {}, ["y"], Dataset.of(TABLE), TABLE))


def run_next(store, *, quick_only=False):
    attempt = store.queue.claim(quick_only=quick_only)
    store.queue.succeed(attempt, {}, [])
    return attempt.caller.tenant


def assert_the_ledger_balances(store):
    with store.database.reading() as connection:
        owned = (tables.datasets, tables.jobs, tables.models, tables.scores)
        total = sum(connection.scalar(select(func.sum(table.c.size))) or 0 for table in owned)
    assert store.admissions.stored_by_all() == total


def test_the_migrations_build_the_schema_that_the_code_expects(store):
    store.database.upgrade()
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_several_processes_can_upgrade_at_once(deployment):
    with ThreadPoolExecutor() as threads:
        results = threads.map(lambda tenant: deployment.command("keys", "create", tenant), "abc")
        assert [result.returncode for result in results] == [0, 0, 0]


@pytest.mark.embedded
def test_a_database_of_revision_0001_opens_whole(deployment):
    """The file is a dump of what that revision's code wrote. Never regenerate it."""
    deployment.settings["data_dir"].mkdir()
    with closing(sqlite3.connect(deployment.settings["data_dir"] / "lssfit.sqlite3")) as old:
        old.executescript((Path(__file__).parents[1] / "data" / "database-0001.sql").read_text())
    client = deployment.up()
    (dataset,), (queued, done) = client.everything("datasets"), client.everything("jobs")
    refit = client.submit(dataset_id=dataset["id"], formulas={"mu": "y ~ g"}).json()
    for job in (client.job(done["id"]), client.job(queued["id"], wait=True), refit):
        scored = client.post(f"/v1/models/{job['result']['model_id']}/predictions", json={"rows": [{"g": "b"}]})
        assert (job["progress"], scored.json()["rows"][0]["mean"]) == (1, pytest.approx(6))
    for route, key in (("datasets", "id"), ("jobs", "id"), ("models", "model_id")):
        for item in client.everything(route):
            client.delete(f"/v1/{route}/{item[key]}")
            assert detail(client.get(f"/v1/{route}/{item[key]}"), 404)
    assert client.get("/v1/usage").json()["stored_bytes"] == 0


@pytest.mark.embedded
def test_a_database_of_revision_0002_opens_whole(deployment):
    """The file is a dump of what that revision's code wrote. Never regenerate it."""
    deployment.settings["data_dir"].mkdir()
    with closing(sqlite3.connect(deployment.settings["data_dir"] / "lssfit.sqlite3")) as old:
        old.executescript((Path(__file__).parents[1] / "data" / "database-0002.sql").read_text())
    client = deployment.up()
    (dataset,), (search, fit) = client.everything("datasets"), client.everything("jobs")
    assert (dataset["reading"], [own["type"] for own in dataset["columns"]]) == (None, ["numeric", "text", "text"])
    request = {"dataset_id": dataset["id"], "model_id": client.job(fit["id"])["result"]["model_id"]}
    scoring = client.job(client.post("/v1/scorings", json=request).json()["id"], wait=True)
    last = client.get(f"/v1/jobs/{scoring['id']}/scores").text.splitlines()[-1].split(",")
    assert (last[:4], float(last[4])) == (["4", "8", '"b"', '"2020-01-06"'], pytest.approx(6))
    assert "-1.25" in str(client.job(search["id"]))
    client.delete(f"/v1/datasets/{dataset['id']}")
    assert "-1.25" not in str(client.job(search["id"]))
    for route, key in (("jobs", "id"), ("models", "model_id")):
        for item in client.everything(route):
            client.delete(f"/v1/{route}/{item[key]}")
    assert client.get("/v1/usage").json()["stored_bytes"] == 0


def test_a_database_from_a_later_release_is_left_alone(store):
    with store.database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="later release"):
        store.database.upgrade()


@pytest.mark.scale_out
def test_a_database_that_cannot_hold_all_text_is_refused(servers):
    url = servers[0].new_database(options="ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(StoreError, match="LATIN1"):
        open_database(Place(database_url=url), create=True)


def test_only_the_current_attempt_can_end_a_job(store):
    job_id, stale = add_job(store), store.queue.claim(quick_only=False)
    assert (store.queue.claim(quick_only=False), store.queue.recover(), store.queue.owns(stale)) == (None, [], True)
    assert store.queue.recover(everything=True) == [job_id]
    current = store.queue.claim(quick_only=False)
    writes = [store.queue.fail(stale, INTERNAL), *(store.queue.succeed(current, {"answer": n}, []) for n in (1, 2))]
    job = store.jobs.get(LOCAL, job_id)
    assert (writes, job.status, job.result, job.error) == ([False, True, False], "succeeded", {"answer": 1}, None)


def test_tenants_take_turns_whatever_their_backlogs(store):
    for tenant in "aaaaaabbbc":
        add_job(store, tenant)
    assert "".join(run_next(store) for _ in range(10)) == "abcababaaa"


def test_tenants_that_trickle_do_not_starve_a_backlog(store):
    for tenant in "aaabc":
        add_job(store, tenant)
    served = ""
    for _ in range(9):
        served += run_next(store)
        add_job(store, served[-1])
    assert served == "abc" * 3


def test_the_tenant_with_fewer_running_jobs_goes_first(store):
    for tenant in "aaa":
        add_job(store, tenant, LONG)
    assert [store.queue.claim(quick_only=False).caller.tenant for _ in range(2)] == ["a", "a"]
    for tenant in "bb":
        add_job(store, tenant, LONG)
    assert [store.queue.claim(quick_only=False).caller.tenant for _ in range(3)] == ["b", "b", "a"]


def test_a_tenants_long_jobs_do_not_count_against_its_quick_ones(store):
    for tenant, seconds in (("a", LONG), ("a", LONG), ("b", 0), ("b", 0), ("a", 0)):
        add_job(store, tenant, seconds)
    with store.database.writing() as connection:
        connection.execute(text("UPDATE jobs SET status = 'running' WHERE lane = 'long'"))
    assert [run_next(store, quick_only=True) for _ in range(3)] == ["b", "a", "b"]
    assert store.queue.claim(quick_only=True) is None


def test_within_a_tenant_the_quickest_goes_first_and_long_jobs_keep_their_order(store):
    slowish, quick, longer, long = (add_job(store, "a", seconds) for seconds in (0.9, 0.01, 9 * LONG, LONG))
    assert [store.queue.claim(quick_only=k < 2).job_id for k in range(4)] == [quick, slowish, longer, long]


def test_racing_workers_and_owners_end_each_job_once_and_keep_the_ledger(store):
    jobs = [(Caller(tenant, "test"), add_job(store, tenant)) for tenant in "abc" * 30]

    def work():
        claimed = []
        while attempt := store.queue.claim(quick_only=False):
            claimed.append(attempt.job_id)
            store.queue.succeed(attempt, {"answer": 1}, [])
        return claimed

    def interfere(change, own):
        for caller, job_id in own:
            with suppress(RefusalError):
                change(caller, job_id)

    with ThreadPoolExecutor(6) as threads:
        workers = [threads.submit(work) for _ in range(4)]
        list(threads.map(interfere, (store.jobs.cancel, store.jobs.delete), (jobs[::2], jobs[::5])))
    claimed = [job_id for worker in workers for job_id in worker.result()] + work()
    assert len(claimed) == len(set(claimed)) >= 36
    assert store.queue.backlog() == []
    assert_the_ledger_balances(store)


def test_a_dataset_is_either_deleted_or_kept_for_a_job_that_races_with_it(store):
    def tried(action, *arguments):
        with suppress(RefusalError):
            action(*arguments)
            return True
        return False

    with ThreadPoolExecutor(2) as threads:
        for _ in range(30):
            dataset = store.datasets.add(LOCAL, None, Dataset.of(TABLE), TABLE)
            job = NewJob("fits", 0, {}, ["y"], dataset, None)
            adding = threads.submit(tried, store.jobs.add, LOCAL, None, job)
            assert threads.submit(tried, store.datasets.delete, LOCAL, dataset.id).result() != adding.result()
    assert_the_ledger_balances(store)


def test_the_limit_on_queued_jobs_holds_for_requests_that_race(new_store):
    store = new_store(max_queued_jobs=5)
    with ThreadPoolExecutor(8) as threads:
        attempts = [threads.submit(add_job, store) for _ in range(16)]
    assert sorted(a.exception().problem.status if a.exception() else 202 for a in attempts) == [202] * 5 + [429] * 11
    assert_the_ledger_balances(store)
