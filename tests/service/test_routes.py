import json
import socket

import numpy as np
import pytest

import lssfit
from app.schemas.predictions import PredictionResult
from lssfit.examples import growth

SMOOTH = {"mu": "bmi ~ pb(age) + sex", "sigma": "~ pb(age)", "nu": "~ pb(age)", "tau": "~ pb(age)"}
JSON = {"Content-Type": "application/json"}


def detail(answer, status):
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json"), answer.text
    assert answer.json()["status"] == status
    return answer.json()["detail"]


def test_upload_fit_poll_and_score(service):
    dataset = service.get(f"/v1/datasets/{service.upload()}").json()
    assert [(c["name"], c["type"], c["missing"]) for c in dataset["columns"]] == [
        ("age", "numeric", 0),
        ("sex", "text", 0),
        ("bmi", "numeric", 0),
    ]
    accepted = service.submit(wait=False, dataset_id=dataset["id"], family="BCT", formulas=SMOOTH, seed=7)
    assert accepted.status_code == 202
    job = service.get(accepted.headers["Location"], headers={"Prefer": "respond-async, wait=120"}).json()
    assert (job["kind"], job["status"], job["progress"], job["error"]) == ("fits", "succeeded", 1, None)
    result = job["result"]
    assert (result["spec"]["formulas"], result["seed"], result["data_hash"], result["engine_version"]) == (
        SMOOTH,
        7,
        dataset["data_hash"],
        lssfit.__version__,
    )
    assert service.get(f"/v1/models/{result['model_id']}").json() == result

    assert service.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    rows = [
        {"age": 6, "sex": "f", "bmi": 19, "note": {"any": "thing"}},
        {"age": 40, "sex": "f"},
        {"age": 9, "sex": "m"},
    ]
    local = lssfit.fit(growth(), family="BCT", formulas=SMOOTH)
    wanted = local.predict(rows, quantiles=[0.97])
    assert result["aic"] == pytest.approx(local.summary.aic)
    for copies in (1, 5):  # Few rows are scored on the event loop, and more in a thread.
        answer = service.post(
            f"/v1/models/{result['model_id']}/predictions", json={"rows": rows * copies, "quantiles": [0.97]}
        )
        scored, refused, unmeasured = PredictionResult.model_validate_json(answer.text).rows[:3]
        assert [scored.z_score, *scored.quantiles] == pytest.approx([wanted.z_score[0], wanted["q0.97"][0]])
        assert (refused.error.code, refused.mean, refused.quantiles) == ("out_of_range", None, None)
        assert (unmeasured.z_score, unmeasured.error) == (None, None)


def test_a_new_level_is_scored_for_the_population(service):
    model_id = service.submit(formulas={"mu": "bmi ~ age + random(sex)"}).json()["result"]["model_id"]
    answer = service.post(f"/v1/models/{model_id}/predictions", json={"rows": [{"age": 5, "sex": "f"}, {"age": 5}]})
    known, new = answer.json()["rows"]
    assert (known["warnings"], new["warnings"][0]["code"]) == ([], "population_prediction")
    assert new["sd"] > known["sd"]


def test_every_way_to_send_a_table_gives_the_same_one(service):
    csv, records = b"x,g\n1,a\n2.5,\n", [{"x": 1, "g": "a"}, {"x": 2.5, "g": None}]
    answers = [
        service.post("/v1/datasets", content=csv, headers={"Content-Type": "text/csv; charset=utf-8"}),
        service.post("/v1/datasets", json=records),
        service.post("/v1/datasets", files={"file": ("t.CSV", csv, "application/vnd.ms-excel")}),
        service.post("/v1/datasets", files={"file": ("blob", json.dumps(records), "application/json")}),
    ]
    assert len({answer.json()["data_hash"] for answer in answers}) == 1


@pytest.mark.parametrize(("route", "key"), [("datasets", "id"), ("jobs", "id"), ("models", "model_id")])
def test_lists_page_and_objects_delete(service, route, key):
    for _ in range(3):
        service.submit()
    everything = service.get(f"/v1/{route}", params={"limit": 500}).json()
    paged, query = [], {"limit": 2}
    while query.get("cursor", 1):
        page = service.get(f"/v1/{route}", params=query).json()
        paged, query["cursor"] = paged + page["items"], page["next_cursor"]
    assert (paged, everything["next_cursor"]) == (everything["items"], None)

    newest = f"/v1/{route}/{paged[0][key]}"
    assert service.delete(newest).status_code == 204
    assert "no" in detail(service.get(newest), 404) and "no" in detail(service.delete(newest), 404)
    assert service.get(f"/v1/{route}", params={"limit": 500}).json()["items"] == paged[1:]


def test_a_deleted_model_stops_predicting(service):
    model = f"/v1/models/{service.submit().json()['result']['model_id']}"
    assert service.post(f"{model}/predictions", json={"rows": []}).json() == {"rows": []}
    service.delete(model)
    assert "model" in detail(service.post(f"{model}/predictions", json={"rows": []}), 404)


@pytest.mark.parametrize(
    ("fields", "mentions"),
    [
        ({"family": "BTC"}, "no family 'BTC'"),
        ({"formulas": {"mu": "bmi ~ pb(aeg)"}}, "Did you mean 'age'?"),
        ({"formulas": {"mu": "bmi ~ pb(age"}}, "expected ')'"),
        ({"formulas": {"mu": "bmi ~ pb(sex)"}}, "'sex' must hold numbers"),
        ({"family": "PO"}, "Row 1 has"),
        ({"family": "GA", "formulas": {"mu": "I(bmi - 14) ~ 1"}}, "only numbers above 0"),
        ({"data": [{"bmi": 1, "age": 2}, {"bmi": 2, "age": "?"}, {"bmi": 4, "age": 3}]}, "row 2 has '?'"),
        ({"dataset_id": "nothing"}, "names no dataset"),
        ({"dataset_id": None}, "either `dataset_id` or `data`"),
        ({"data": []}, "no rows"),
        ({"famly": "NO"}, "`famly` is not a field"),
        ({"seed": "1"}, "`seed`"),
    ],
)
def test_what_is_wrong_at_a_glance_is_refused_at_once(service, fields, mentions):
    assert mentions in detail(service.submit(wait=False, **fields), 422)


@pytest.mark.parametrize(
    ("formula", "code"), [("bmi ~ age + I(2 * age)", "redundant_term"), ("I(0 * bmi) ~ age", "unbounded_likelihood")]
)
def test_what_takes_the_fit_to_see_fails_the_job(service, formula, code):
    job = service.submit(formulas={"mu": formula}).json()
    assert (job["status"], job["result"], job["error"]["code"]) == ("failed", None, code)
    assert job["id"] in [item["id"] for item in service.get("/v1/jobs", params={"status": "failed"}).json()["items"]]
    assert "failed" in detail(service.post(f"/v1/jobs/{job['id']}/cancel"), 409)


@pytest.mark.parametrize(
    "body", [b"", b"{", b'{"rows": [{"a": NaN}]}', b'{"cdf_at": [1e999]}', b'"\\ud800"', b"[" * 9999]
)
def test_bodies_are_strict_json(service, body):
    for route in ("/v1/fits", "/v1/models/any/predictions"):
        assert "JSON" in detail(service.post(route, content=body, headers=JSON), 400)


def test_the_framework_answers_in_problem_documents_too(service):
    assert "route" in detail(service.get("/v2/anything"), 404)
    assert detail(service.put("/v1/fits"), 405)
    assert "`limit`" in detail(service.get("/v1/jobs?limit=0"), 422)
    assert "application/json" in detail(service.post("/v1/fits", data={"a": "b"}), 415)
    assert "text/csv" in detail(service.post("/v1/datasets", content=b"a\n1"), 415)
    assert "`file`" in detail(service.post("/v1/datasets", files={"table": b"a\n1"}), 422)
    assert detail(service.post("/v1/datasets", content=b"x", headers={"Content-Type": "multipart/form-data"}), 400)


def test_limits_are_refused_by_name(service):
    predictions = f"/v1/models/{service.submit().json()['result']['model_id']}/predictions"
    assert "100000" in detail(service.post(predictions, json={"rows": [{}] * 100_001}), 422)
    assert "`quantiles.0`" in detail(service.post(predictions, json={"rows": [], "quantiles": [97]}), 422)
    chunks = (b" " * 2**20 for _ in range(65))
    assert "64 MB" in detail(service.post(predictions, content=chunks, headers=JSON), 413)
    with socket.create_connection((service.base_url.host, service.base_url.port)) as raw:
        raw.sendall(b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\n")
        raw.sendall(b"Connection: close\r\nContent-Length: 9999999999\r\n\r\n")
        with raw.makefile("rb") as answer:
            head, _, body = answer.read().partition(b"\r\n\r\n")
    assert b" 413 " in head and json.loads(body)["code"] == "body_too_large"


def test_a_refusal_does_not_echo_the_rows(service):
    assert "Private" not in service.post("/v1/fits", json={"data": [{"name": "Private"}], "formulas": 3}).text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
    ],
)
def test_web_pages_are_kept_out(service, headers):
    assert "Host" in detail(service.get("/v1/datasets", headers=headers), 403)
    assert service.get("/v1/datasets", headers={"Origin": service.url}).is_success


def test_deleted_and_inline_rows_leave_the_disk(service):
    secret = np.float64(123.456789012345)
    dataset_id = service.upload(b"bmi,name\n123.456789012345,Uploaded-Secret\n")
    assert secret.tobytes() in service.stored_bytes()
    service.delete(f"/v1/datasets/{dataset_id}")
    assert secret.tobytes() not in service.stored_bytes() and b"Uploaded-Secret" not in service.stored_bytes()

    data = [{"age": i, "bmi": i**2, "name": "Inline-Secret"} for i in range(9)]
    result = service.submit(data=data).json()["result"]
    assert (result["n"], result["dataset_id"]) == (9, None)
    assert service.eventually(lambda: b"Inline-Secret" not in service.stored_bytes())
    assert service.folder.stat().st_mode & 0o077 == 0
