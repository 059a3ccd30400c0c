"""Logs, metrics, readiness, and what the command says to a wrong setting."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest
import redis

from tests.rig.client import detail
from tests.rig.deployment import Deployment, resume, running_servers
from tests.rig.servers import free_port
from tests.rig.waiting import eventually


def test_the_log_ties_a_job_to_its_request(shared, service):
    answer = service.submit(headers={"X-Request-ID": "order-17"})

    def lines():
        return sorted((e["event"], e["job_id"]) for e in shared.events() if e.get("request_id") == "order-17")

    eventually(lambda: len(lines()) == 3)
    assert lines() == [(event, answer.json()["id"]) for event in ("attempt_ended", "attempt_started", "request")]
    assert answer.headers["X-Request-ID"] == "order-17"


def test_metrics_count_requests_and_jobs(shared, service):
    runner = shared.client(node=shared.runner)

    def counts():
        requests = service.metric("lssfit_requests_total", route="/v1/fits", status="202")
        return requests, runner.metric("lssfit_job_attempts_total", kind="fits", outcome="succeeded")

    requests, successes = counts()
    job = service.submit().json()
    assert eventually(lambda: counts()[0] == requests + 1 and counts()[1] > successes)
    assert service.metric("lssfit_stored_bytes") == service.get("/v1/usage").json()["stored_bytes"] > 0
    assert job["id"] not in service.get("/metrics").text


@pytest.mark.scale_out
def test_readiness_names_the_part_that_is_down(tmp_path):
    with running_servers(scale_out=True) as (postgres, broker), Deployment(tmp_path, (postgres, broker)) as deployment:
        deployment.api = deployment.start()
        client = deployment.client()
        assert "lssfit worker" in detail(client.get("/readyz"), 503)
        job_id = client.submit(wait=False, dataset_id=(dataset_id := client.upload())).json()["id"]
        with redis.Redis.from_url(deployment.settings["broker_url"]) as messages:
            assert job_id.encode() in eventually(lambda: messages.lindex("lssfit", 0))
        worker = deployment.start_runner(workers=1)
        client.when_ready()

        broker.process.send_signal(signal.SIGSTOP)
        assert "broker" in detail(client.get("/readyz"), 503)
        assert client.submit().json()["status"] == "succeeded"
        broker.process.send_signal(signal.SIGCONT)
        client.when_ready()

        frozen = [server := psutil.Process(postgres.process.pid), *server.children()]
        for process in frozen:
            process.suspend()
        answer = client.get("/v1/jobs")
        resume(frozen)
        assert "database" in detail(answer, 503) and client.when_ready()

        for read_only, status in (("on", 503), ("off", 202)):
            with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
                connection.execute("SET default_transaction_read_only = off")
                connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {read_only}")
                connection.execute("SELECT pg_reload_conf()")
            eventually(lambda status=status: client.submit(wait=False, dataset_id=dataset_id).status_code == status)
            eventually(lambda status=status: client.get("/readyz").is_error == (status == 503))

        postgres.stop()
        assert "database" in detail(client.get("/readyz"), 503) and client.get("/healthz").is_success
        assert "database" in detail(refused := client.get("/v1/jobs"), 503) and refused.headers["Retry-After"]
        postgres.start()
        assert client.when_ready().submit().json()["status"] == "succeeded"

        worker.kill()
        assert eventually(lambda: "lssfit worker" in client.get("/readyz").text)
        logged = "".join(node.log.read_text() for node in deployment.nodes)
        assert not any(secret in logged for secret in (postgres.password, broker.password, "%40"))


@pytest.mark.scale_out
def test_api_processes_hear_of_each_others_changes(deployment):
    second = deployment.start(poll_seconds=3600)
    client, other = deployment.up(poll_seconds=3600), deployment.client(node=second)
    model = f"/v1/models/{client.submit().json()['result']['model_id']}"
    assert other.post(f"{model}/predictions", json={"rows": []}).is_success
    client.delete(model)
    assert "model" in detail(other.post(f"{model}/predictions", json={"rows": []}), 404)

    deployment.runner.suspend_children()
    job_id = client.started()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(other.job, job_id, wait=True)
        assert client.get(f"/v1/jobs/{job_id}", headers={"Prefer": "wait=0.5"}).json()["status"] == "running"
        client.post(f"/v1/jobs/{job_id}/cancel")
        assert waiting.result()["status"] == "cancelled"


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("arguments", "settings", "mentions"),
    [
        ("worker", {}, "LSSFIT_BROKER_URL"),
        ("serve", {"broker_url": "redis://127.0.0.1"}, "LSSFIT_DATABASE_URL"),
        ("serve --workers 0", {}, "above 0"),
        ("serve", {"job_seconds": "nan"}, "above 0"),
        ("serve", {"retention_day": 30}, "Did you mean LSSFIT_RETENTION_DAYS?"),
        ("serve", {"db_url": "postgresql://a:secret@b/c"}, "LSSFIT_DB_URL is not a setting"),
        ("serve", {"database_url": "postgresql://b/c", "broker_url": "redis://:a/secret@b"}, "percent-encoded"),
        ("serve --help", {"database_url": "postgresql://a:secret@b/c"}, "--max-rows"),
        ("keys list", {}, "no database"),
        ("keys list", {"database_url": "mysql://a:secret@b/c"}, "postgresql://"),
        ("keys list", {"database_url": "postgresql://a:my@secret@b/c"}, "percent-encoded"),
        ("keys list", {"database_url": f"postgresql://a:secret@127.0.0.1:{free_port()}/c"}, "refused"),
        ("keys create North", {}, "lower-case"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_command_explains_itself_and_shows_no_password(deployment, arguments, settings, mentions):
    result = deployment.command(*arguments.split(), **settings)
    said = result.stdout + result.stderr
    assert (mentions in said, "secret" in said, result.returncode == 0) == (True, False, "--help" in arguments), said


@pytest.mark.embedded
def test_a_data_folder_is_not_shared(shared):
    assert "another service" in shared.command("serve").stderr
    assert [c.laddr.ip for c in psutil.Process(shared.api.process.pid).net_connections() if c.status == "LISTEN"] == [
        "127.0.0.1"
    ]
