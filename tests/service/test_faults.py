"""Nothing is lost, and nothing runs on, when a process dies or a job is stopped."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.store.queue import MOST_ATTEMPTS
from tests.rig.client import SMOOTH, detail, repeated_growth
from tests.rig.deployment import Deployment, ended, resume
from tests.rig.waiting import eventually


@pytest.fixture(scope="module")
def reused(tmp_path_factory, servers):
    settings = {"workers": 1, "job_cores": 3, "quick_seconds": 3600, "drain_seconds": 3600, "lease_seconds": 6}
    with Deployment(tmp_path_factory.mktemp("faults"), servers, **settings) as deployment:
        deployment.up()
        yield deployment


@pytest.fixture
def steady(reused):
    """Like `deployment`, but it is running and idle. A test must start again any node that it stops."""
    eventually(lambda: reused.runner.running_jobs() == 0)
    resume(reused.runner.suspend_children())
    yield reused
    resume([*reused.runner.fork_servers(), *reused.runner.children()])


def slow_fit(client):
    return {"dataset_id": client.upload(repeated_growth(400)), "family": "BCT", "formulas": SMOOTH}


def outcome(job):
    return job["status"], job["attempts"]


def test_jobs_and_earlier_results_survive_kill_9(steady):
    client = steady.client()
    models = len(client.everything("models"))
    earlier = client.submit().json()
    predictions, request = f"/v1/models/{earlier['result']['model_id']}/predictions", {"rows": [{"age": 5, "bmi": 20}]}
    scores = client.post(predictions, json=request).json()
    children = steady.runner.suspend_children()
    jobs = {client.started(): 2, client.started(): 2, client.submit(wait=False).json()["id"]: 1}
    assert [client.job(job_id)["status"] for job_id in jobs] == ["running", "running", "queued"]
    left_behind = [*children, *steady.runner.fork_servers()]
    for node in steady.nodes:
        node.kill()
    resume(children)
    assert eventually(lambda: all(map(ended, left_behind)))

    client = steady.up()
    for job_id, attempts in jobs.items():
        job = client.job(job_id, wait=True)
        assert (*outcome(job), job["result"]["aic"]) == ("succeeded", attempts, earlier["result"]["aic"])
    assert (client.job(earlier["id"]), client.post(predictions, json=request).json()) == (earlier, scores)
    assert len(client.everything("models")) == models + 4


def test_sigterm_lets_running_jobs_finish_and_starts_no_more(steady):
    client, runner = steady.client(), steady.runner
    earlier = len(runner.events("attempt_ended"))
    children, running = runner.suspend_children(), client.started()
    for process in (runner.process, *runner.fork_servers(), *children):  # As systemd does it.
        process.send_signal(signal.SIGTERM)
    assert eventually(lambda: runner.events("draining"))
    assert "stopping" in detail(steady.client(node=runner).get("/readyz"), 503)
    later = client.submit(wait=False).json()["id"]
    resume(children)
    assert runner.process.wait() == 0
    attempts = runner.events("attempt_ended")[earlier:]
    assert [(event["job_id"], event["outcome"]) for event in attempts] == [(running, "succeeded")]
    assert all(map(ended, children))

    steady.start_runner()
    assert [outcome(steady.client().job(job_id, wait=True)) for job_id in (running, later)] == [("succeeded", 1)] * 2


def test_a_job_that_outlasts_the_drain_loses_no_attempt(deployment):
    client = deployment.up(drain_seconds=0.5)
    children = deployment.runner.suspend_children()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(client.submit)
        job_id = eventually(lambda: client.everything("jobs", status="running"))[0]["id"]
        assert [node.stop() for node in deployment.nodes] == [0] * len(deployment.nodes)
        assert waiting.result().json()["status"] in ("running", "queued")
    assert all(map(ended, children))
    assert outcome(deployment.up().job(job_id, wait=True)) == ("succeeded", 1)


def test_a_job_reports_progress_and_cancelling_stops_its_computation(steady):
    client = steady.client()
    fit, models = slow_fit(client), client.everything("models")
    running, queued = client.started(**fit), client.submit(wait=False, **fit).json()["id"]
    assert eventually(lambda: client.job(running)["progress"]) < 1
    children = steady.runner.suspend_children()
    assert client.get(f"/v1/jobs/{running}", headers={"Prefer": "wait=0.05"}).json()["status"] == "running"
    assert "needs this dataset" in detail(client.delete(f"/v1/datasets/{fit['dataset_id']}"), 409)
    for job_id in (queued, running, running):
        assert client.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    assert eventually(lambda: sum(map(ended, children))) == 1
    assert client.delete(f"/v1/datasets/{fit['dataset_id']}").status_code == 204
    assert client.everything("models") == models


def test_cancelling_a_search_stops_its_helpers_too(steady):
    client = steady.client()
    request = {"dataset_id": client.upload(repeated_growth(30)), "formulas": SMOOTH}
    job_id = client.post("/v1/family-searches", json=request).json()["id"]
    helpers = eventually(lambda: [own for child in steady.runner.children() for own in child.children()])
    assert eventually(lambda: client.job(job_id)["progress"]) < 1
    client.post(f"/v1/jobs/{job_id}/cancel")
    assert eventually(lambda: all(map(ended, helpers)))
    assert client.submit().json()["status"] == "succeeded"


def test_a_job_that_always_kills_its_process_fails_and_the_next_one_runs(steady):
    client = steady.client()
    job_id = client.submit(wait=False, **slow_fit(client)).json()["id"]
    for attempt in range(1, MOST_ATTEMPTS + 1):
        eventually(lambda attempt=attempt: outcome(client.job(job_id)) == ("running", attempt))
        for child in steady.runner.children():
            child.kill()
    job = client.job(job_id, wait=True)
    assert (*outcome(job), job["error"]["code"]) == ("failed", MOST_ATTEMPTS, "worker_died")
    assert client.submit().json()["status"] == "succeeded"


def test_without_a_warm_process_it_is_not_ready_and_jobs_wait(steady):
    client = steady.client()
    dataset_id, runner = client.upload(), steady.runner
    orphans, (old,) = runner.suspend_children(), runner.fork_servers()
    old.kill()
    (starting,) = eventually(lambda: set(runner.fork_servers()) - {old})
    eventually(lambda: "workers.forkserver" in starting.cmdline())
    starting.suspend()
    assert eventually(lambda: all(map(ended, orphans)))
    eventually(lambda: client.get("/readyz").is_error)
    assert "warm" in detail(client.get("/readyz"), 503)
    job_id = client.submit(wait=False, dataset_id=dataset_id).json()["id"]
    assert client.metric("lssfit_jobs", status="queued", lane="quick") == 1
    starting.resume()
    assert client.job(job_id, wait=True)["status"] == "succeeded" and client.when_ready()


def test_a_quick_job_never_waits_behind_long_ones(deployment):
    client = deployment.up(quick_seconds=2)
    large = {"dataset_id": client.upload(repeated_growth(70)), "family": "BCT", "formulas": SMOOTH}
    children = deployment.runner.suspend_children()
    first, second = client.started(**large), client.submit(wait=False, **large).json()["id"]
    misjudged = client.started()
    assert [client.job(job_id)["status"] for job_id in (first, second)] == ["running", "queued"]

    # It is slow after all, so it makes way too.
    eventually(lambda: client.job(misjudged)["status"] == "queued")
    assert outcome(client.submit().json()) == ("succeeded", 1)
    assert [client.job(job_id)["status"] for job_id in (first, second, misjudged)] == ["running", "queued", "queued"]
    resume(children)
    jobs = [client.job(job_id, wait=True) for job_id in (first, second, misjudged)]
    assert [(*outcome(job), job["lane"]) for job in jobs] == [("succeeded", 1, "long")] * 3


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("limit", "code", "mentions"),
    [({"job_seconds": 2}, "time_limit", "2 seconds"), ({"job_megabytes": 1}, "memory_limit", "1 MB")],
)
def test_a_job_past_its_limit_fails_and_its_process_is_replaced(deployment, limit, code, mentions):
    client = deployment.up(**limit)
    children = deployment.runner.suspend_children()
    error = client.submit().json()["error"]
    assert (error["code"], mentions in error["detail"], sum(map(ended, children))) == (code, True, 1)
    assert eventually(lambda: len(set(deployment.runner.children()) - set(children)) == 1)


@pytest.mark.scale_out
def test_a_frozen_worker_that_wakes_cannot_end_a_job_again(deployment):
    client, frozen = deployment.up(lease_seconds=2), deployment.runner
    children, job_id = frozen.suspend_children(), client.started()
    frozen.process.send_signal(signal.SIGSTOP)
    deployment.start_runner()
    job = client.job(job_id, wait=True)
    resume(children)
    frozen.process.send_signal(signal.SIGCONT)
    assert [event["outcome"] for event in eventually(lambda: frozen.events("attempt_ended"))] == ["taken_away"]
    assert (outcome(job), client.job(job_id), len(client.everything("models"))) == (("succeeded", 2), job, 1)
