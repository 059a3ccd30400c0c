"""Each limit can be set, and is refused by name. The service goes on."""

import json
import select
import socket
from contextlib import ExitStack
from http.client import HTTPResponse

import pytest

from tests.rig.client import GROWTH, JSON, detail, repeated_growth
from tests.rig.deployment import Deployment, resume
from tests.rig.waiting import eventually

CSV = {"Content-Type": "text/csv"}
LIMITS = {
    "max_upload_megabytes": 2,
    "max_body_megabytes": 1,
    "max_rows": 2000,
    "max_columns": 5,
    "max_json_values": 9000,
    "max_formula_characters": 60,
    "max_formula_nesting": 4,
    "max_formula_terms": 6,
    "max_formula_columns": 9,
    "max_coefficients": 12,
    "max_prediction_rows": 10,
    "max_prediction_values": 20,
    "prediction_seconds": 1e-6,
    "max_queued_jobs": 3,
    "max_tenant_megabytes": 1,
}


@pytest.fixture(scope="module")
def limited(tmp_path_factory, servers):
    with Deployment(tmp_path_factory.mktemp("limited"), servers, workers=1, quick_seconds=3600, **LIMITS) as own:
        own.keys = {tenant: own.new_key(tenant) for tenant in ("usual", "greedy")}
        own.up()
        yield own
        assert [event for event in own.events() if event["level"] == "error"] == []


@pytest.fixture(scope="module")
def client(limited):
    return limited.client(limited.keys["usual"])


@pytest.fixture(scope="module")
def greedy(limited):
    return limited.client(limited.keys["greedy"])


def begin_upload(client, length, sent=b""):
    raw = socket.create_connection((client.base_url.host, client.base_url.port))
    headers = f"Authorization: {client.headers['Authorization']}\r\nContent-Length: {length}"
    raw.sendall(f"POST /v1/datasets HTTP/1.1\r\nHost: x\r\nContent-Type: text/csv\r\n{headers}\r\n\r\n".encode() + sent)
    return raw


def test_a_million_rows_are_within_the_default_limits(service):
    job = service.submit(dataset_id=(dataset_id := service.upload(repeated_growth(500)))).json()
    assert (job["status"], job["result"]["n"]) == ("succeeded", 1_000_000)
    service.delete(f"/v1/datasets/{dataset_id}")


def test_bodies(client):
    for route, megabytes in (("/v1/fits", 1), ("/v1/datasets", 2), ("/v1/models", 2)):
        chunks = iter([b" " * (megabytes << 20), b" "])
        assert f"{megabytes} MB" in detail(client.post(route, content=chunks, headers=JSON), 413)
    with begin_upload(client, 9_999_999_999) as raw, HTTPResponse(raw) as answer:
        answer.begin()
        assert (answer.status, json.load(answer)["code"]) == (413, "body_too_large")


def test_bodies_in_progress(client, greedy):
    large = b"x,note\n" + (b"1," + b"n" * 1000 + b"\n") * 1500
    with ExitStack() as stack:
        unfinished = [stack.enter_context(begin_upload(greedy, len(large) + 1, large)) for _ in range(3)]
        (refused,), _, _ = select.select(unfinished, [], [], 180)
        assert b" 429 " in refused.recv(100)
        assert client.upload(large) and greedy.upload()
    assert eventually(lambda: greedy.post("/v1/datasets", content=large, headers=CSV).status_code == 201)


def test_json_that_would_take_far_more_memory_than_its_size(client):
    for route in ("/v1/datasets", "/v1/models", "/v1/fits", "/v1/models/any/predictions"):
        assert "9,000 values" in detail(client.post(route, json=[{}] * 5000), 422)
    assert "Besides its rows" in detail(
        client.post("/v1/fits", json={"links": dict.fromkeys(map(str, range(5001)), 1)}), 422
    )
    assert "more" not in detail(client.submit(data=[1] * 8000), 422)


def test_tables(client):
    assert client.upload(GROWTH + b",,\n" * 9)
    assert "2,000 rows" in detail(client.post("/v1/datasets", content=GROWTH + b"1,f,2\n", headers=CSV), 422)
    assert "2,000 rows" in detail(client.submit(data=[{"bmi": 1}] * 2001), 422)
    assert "limit is 5" in detail(client.post("/v1/datasets", content=b"a,b,c,d,e,f\n1,2,3,4,5,6", headers=CSV), 422)
    assert "limit is 5" in detail(client.post("/v1/datasets", json=[dict.fromkeys("abcdef", 1)]), 422)


@pytest.mark.parametrize(
    ("terms", "mentions"),
    [
        ("age + " * 10 + "age", "limit is 60"),
        ("((((age))))", "more than 4 deep"),
        ("age * sex * log(age)", "more than 6 terms"),
        ("poly(age, 9)", "more than 9 columns"),
        ("pb(age)", "limit is 12"),
    ],
)
def test_models(client, terms, mentions):
    answer = client.submit(formulas={"mu": f"bmi ~ {terms}"}).json()
    error = answer.get("error") or answer
    assert (error["status"], error["code"], mentions in error["detail"]) == (422, "formula_too_large", True)


def test_predictions(client):
    model_id = client.submit(formulas={"mu": "bmi ~ random(sex)"}).json()["result"]["model_id"]

    def score(rows, **more):
        return client.post(f"/v1/models/{model_id}/predictions", json={"rows": rows, **more})

    assert score([{"sex": "f"}] * 10, quantiles=[0.1], cdf_at=[1]).is_success
    assert "limit is 10" in detail(score([{"sex": "f"}] * 11), 422)
    assert "limit is 20" in detail(score([{"sex": "f"}] * 10, quantiles=[0.1, 0.2], cdf_at=[1]), 422)
    assert "1e-06 seconds" in detail(score([{"sex": "new"}]), 422)
    assert "`quantiles.0`" in detail(score([], quantiles=[97]), 422)


def test_queued_jobs(limited, client, greedy):
    children = limited.runner.suspend_children(limited.keys["usual"])
    jobs = [greedy.started(), greedy.started(), *(greedy.submit(wait=False).json()["id"] for _ in range(3))]
    refused = greedy.submit(wait=False)
    assert "3 queued jobs" in detail(refused, 429) and refused.headers["Retry-After"]
    assert (greedy.get("/v1/usage").json()["queued_jobs"], client.submit(wait=False).status_code) == (3, 202)
    resume(children)
    assert {greedy.job(job_id, wait=True)["status"] for job_id in jobs} == {"succeeded"}
    assert greedy.submit().json()["status"] == "succeeded"


def test_stored_bytes(client, greedy):
    answers = [greedy.post("/v1/datasets", content=GROWTH, headers=CSV) for _ in range(27)]
    assert "1 MB" in detail(answers[-1], 413) and client.upload()
    assert "1 MB" in detail(greedy.submit(data=[{"age": i, "bmi": i % 7, "a": 1} for i in range(2000)]), 413)
    usage = greedy.get("/v1/usage").json()
    assert usage["max_stored_bytes"] - 41_000 < usage["stored_bytes"] <= usage["max_stored_bytes"] == 2**20
    greedy.delete(answers[0].headers["Location"])
    assert greedy.upload()
