import json
from urllib.parse import quote

import pytest

import lssfit
from app.schemas.predictions import PredictionResult
from lssfit.examples import growth
from tests.rig.client import JSON, SMOOTH, detail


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
    paged = service.everything(route, limit=2)
    assert paged == service.everything(route)

    newest = f"/v1/{route}/{paged[0][key]}"
    assert service.delete(newest).status_code == 204
    assert "no" in detail(service.get(newest), 404) and "no" in detail(service.delete(newest), 404)
    assert service.everything(route) == paged[1:]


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
    assert "text/csv" in detail(service.post("/v1/datasets", files={"file": ("a.pdf", b"a\n1")}), 415)
    assert "`file`" in detail(service.post("/v1/datasets", files={"table": b"a\n1"}), 422)
    assert detail(service.post("/v1/datasets", content=b"x", headers={"Content-Type": "multipart/form-data"}), 400)


def test_a_refusal_does_not_echo_the_rows(service):
    assert "Private" not in service.post("/v1/fits", json={"data": [{"name": "Private"}], "formulas": 3}).text


@pytest.mark.parametrize("unknown", ["nothing", "\0", "é" * 99])
def test_any_unknown_id_is_404(service, unknown):
    assert "no dataset" in detail(service.submit(dataset_id=unknown), 404)
    for route in ("datasets", "jobs", "models"):
        assert detail(service.get(f"/v1/{route}/{quote(unknown)}"), 404)
    assert service.everything("audit-events", object_id=unknown) == []


def test_text_that_postgresql_dislikes_is_stored(service):
    data = [{"bmi": i % 7, "ward 😀": ["a\0b", "\\u0000", "'; --"][i % 3]} for i in range(30)]
    result = service.submit(data=data, formulas={"mu": "bmi ~ ."}).json()["result"]
    assert [c["name"] for c in result["coefficients"]["mu"][1:]] == ["ward 😀[\\u0000]", "ward 😀[a\0b]"]
    assert service.get(f"/v1/models/{result['model_id']}").json() == result
