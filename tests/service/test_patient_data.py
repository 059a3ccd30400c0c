"""Cells stay out of the logs, and leave the database when their dataset does."""

import json
import logging
import socket

import numpy as np
from sqlalchemy import update

from app.analyses.registry import JobInputs
from app.logs import JsonLines
from app.schemas.problems import INTERNAL
from app.store import tables
from lssfit.limits import Limits
from lssfit.progress import unreported
from lssfit.tables.table import Table
from tests.rig.client import JSON, detail
from tests.rig.waiting import eventually
from workers.tasks import Task, perform


def test_deleted_and_inline_rows_leave_the_database(shared, service):
    number = np.float64(123.456789012345).tobytes()
    rows = "".join(f"{i},{i**2},7654321.5,Uploaded-Secret\n" for i in range(9))
    dataset_id = service.upload(f"age,bmi,dose,name\n{rows}123.456789012345,4,7654321.5,x\n".encode())
    model_id = service.submit(dataset_id=dataset_id).json()["result"]["model_id"]
    failed = service.submit(dataset_id=dataset_id, formulas={"mu": "dose ~ 1"}).json()
    secrets = (number, b"123.456789012345", b"7654321.5", b"Uploaded-Secret")
    assert "7654321.5" in failed["error"]["detail"] and all(secret in shared.stored_bytes() for secret in secrets)

    service.delete(f"/v1/datasets/{dataset_id}")
    assert eventually(lambda: not any(secret in shared.stored_bytes() for secret in secrets))
    assert service.job(failed["id"])["error"]["code"] == failed["error"]["code"]
    assert service.post(f"/v1/models/{model_id}/predictions", json={"rows": [{"age": 3}]}).json()["rows"][0]["mean"]

    data = [{"age": i, "bmi": i**2, "name": "Inline-Secret"} for i in range(9)]
    result = service.submit(data=data).json()["result"]
    assert (result["n"], result["dataset_id"]) == (9, None)
    assert eventually(lambda: b"Inline-Secret" not in shared.stored_bytes())
    assert shared.servers or shared.settings["data_dir"].stat().st_mode & 0o077 == 0


def test_nothing_that_a_caller_sends_reaches_the_log(shared, service):
    model = f"/v1/models/{service.submit(formulas={'mu': 'bmi ~ sex'}).json()['result']['model_id']}"
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    answers = [
        service.post(f"{model}/predictions", json={"rows": [{"sex": "Confidential"}]}),
        service.post(f"{model}/predictions", content=b'{"rows": Confidential', headers=JSON),
        service.post("/v1/datasets", content=b"a,b\n1,2\nConfidential\n", headers={"Content-Type": "text/csv"}),
        service.post("/v1/datasets", content=b"--b\r\nConfidential\0\r\n", headers=form),
        service.post("/v1/models", json={"format": 1, "spec": "Confidential"}),
        service.submit(data=[{"bmi": "Confidential", "age": 1}]),
        service.submit(data=[{"bmi": 987654.25, "age": age} for age in range(9)]),
        service.get("/v1/datasets/Confidential?name=Confidential", headers={"X-Request-ID": "Mr Confidential"}),
        service.get("/Confidential"),
    ]
    with socket.create_connection((service.base_url.host, service.base_url.port)) as raw:
        raw.sendall(b"Confidential\0 / HTTP/1.1\r\n\r\n")
        assert b" 400 " in raw.recv(100)
    ids = {answer.headers["X-Request-ID"] for answer in answers}
    eventually(lambda: ids <= {event["request_id"] for event in shared.events("request")})
    logged = json.dumps(shared.events())
    assert "Confidential" not in logged and "987654.25" not in logged


def test_a_fault_is_logged_without_its_message():
    inputs = JobInputs(Table(0, {}), {}, None, "", {}, None, Limits())
    failure = perform(Task("fits", {"family": 123456}, inputs), unreported)
    assert failure.problem == INTERNAL
    assert "ValidationError" in failure.fault["error"] and "123456" not in str(failure.fault)

    raised = (ValueError, ValueError("123456"), None)
    line = JsonLines().format(logging.LogRecord("a.library", 40, "file.py", 1, "had %s", (123456,), raised))
    assert json.loads(line)["error"] == "builtins.ValueError" and "123456" not in line


def test_retention_erases_old_datasets_and_jobs_and_keeps_models(deployment):
    client = deployment.up(retention_days=30)
    old, new = (client.submit().json() for _ in range(2))
    needed = client.upload()
    deployment.runner.suspend_children()
    running = client.started(dataset_id=needed)
    with deployment.store() as store, store.database.writing() as connection:
        for column, ids in (
            (tables.datasets.c.created_at, [old["result"]["dataset_id"], needed]),
            (tables.jobs.c.finished_at, [old["id"]]),
            (tables.jobs.c.created_at, [running]),
            (tables.models.c.created_at, [old["result"]["model_id"]]),
        ):
            connection.execute(
                update(column.table).where(column.table.c.id.in_(ids)).values({column: column - 31 * 86_400})
            )

    def expired():
        return [(e["actor"], e["object_id"]) for e in client.everything("audit-events") if e["action"] == "expired"]

    eventually(lambda: len(expired()) > 1)
    assert sorted(expired()) == sorted([("retention", old["result"]["dataset_id"]), ("retention", old["id"])])
    assert detail(client.get(f"/v1/jobs/{old['id']}"), 404)
    assert [dataset["id"] for dataset in client.everything("datasets")] == [needed, new["result"]["dataset_id"]]
    assert len(client.everything("models")) == 2
