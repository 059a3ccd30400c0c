"""Uploads of every format, large bodies, and the scoring of a whole dataset."""

import gzip
import io
import json

import pandas as pd
import pytest

from tests.engine.test_files import CLEAN, GERMAN, NAMES, ROWS, SAME, workbook
from tests.rig.client import GROWTH, WAIT, detail, repeated_growth

CHILDREN = b"child,age,bmi,mean\n=1+1,6,17.9,a\n007,lost,16,b\n008,11,,c\n"


def scoring(client, **request):
    return client.post("/v1/scorings", json=request, headers=WAIT).json()


@pytest.fixture(scope="module")
def model_id(service):
    return service.model(family="GA")


def test_the_content_shows_the_format_whatever_the_label(service):
    clean = service.get(f"/v1/datasets/{service.upload(CLEAN.encode())}").json()
    seen = clean["columns"][1]
    assert (seen["type"], seen["earliest"], seen["latest"], seen["missing"]) == ("date", "1959-12-31", "2020-04-03", 1)
    for form, kind in (("xlsx", "xlsx"), ("parquet", "parquet"), ("json lines", "jsonl"), ("gzip", "csv")):
        for sent in ({"content": SAME[form]}, {"files": {"file": ("export.csv", SAME[form])}}):
            dataset = service.post("/v1/datasets", **sent).json()
            assert (dataset["data_hash"], dataset["reading"]["format"]) == (clean["data_hash"], kind)
            assert service.get(f"/v1/datasets/{dataset['id']}").json()["reading"] == dataset["reading"]


def test_the_options_are_query_parameters(service):
    book = workbook(notes=[["a"], [1]], data=[NAMES, *ROWS])
    assert service.post("/v1/datasets?sheet=data", content=book).json()["rows"] == 4
    assert "Did you mean 'data'" in detail(service.post("/v1/datasets?sheet=dta", content=book), 422)
    assert "`decimal`" in detail(service.post("/v1/datasets?decimal=dot", content=GERMAN), 422)
    assert "`shet`" in detail(service.post("/v1/datasets?shet=data", content=book), 422)
    again = {"content": book, "headers": {"Idempotency-Key": "two sheets"}}
    assert service.post("/v1/datasets?sheet=data", **again).status_code == 201
    assert "Idempotency-Key" in detail(service.post("/v1/datasets?sheet=notes", **again), 422)


def test_a_stored_dataset_keeps_its_dates_and_its_order_of_levels(service):
    days = pd.to_datetime(["2020-01-01", "2020-01-11", "2020-01-03", "2020-01-13", "2020-01-04", "2020-01-20"])
    grade = pd.Categorical(["low", "high"] * 3, categories=["low", "high"])
    frame = pd.DataFrame({"day": days, "grade": grade, "y": [1, 5, 2, 7, 2, 6]})
    dataset_id = service.upload(frame.to_parquet())
    fit = service.submit(dataset_id=dataset_id, formulas={"mu": "y ~ day + grade"}).json()["result"]
    assert [own["name"] for own in fit["coefficients"]["mu"]] == ["(Intercept)", "day", "grade[high]"]
    job = scoring(service, model_id=fit["model_id"], dataset_id=dataset_id)
    scores = pd.read_csv(io.BytesIO(service.get(f"/v1/jobs/{job['id']}/scores").content))
    rows = [{"day": "3 Jan 2020", "grade": "low"}]
    (alone,) = service.post(f"/v1/models/{fit['model_id']}/predictions", json={"rows": rows}).json()["rows"]
    assert (scores["day"][2], scores["mean"][2]) == ("2020-01-03", pytest.approx(alone["mean"]))


def test_a_large_body_gets_the_answers_of_a_small_one(service, model_id):
    rows = pd.read_csv(io.BytesIO(GROWTH)).to_dict("records")[:200]
    route, padding = f"/v1/models/{model_id}/predictions", b" " * 2**19
    fit = {"family": "NO", "formulas": {"mu": "bmi ~ age"}, "data": rows}

    def both(route, body, **headers):
        headers |= WAIT | {"Content-Type": "application/json"}
        return [service.post(route, content=json.dumps(body).encode() + own, headers=headers) for own in (b"", padding)]

    for body in ({"rows": [*rows, {}], "quantiles": [0.1]}, {"rows": rows, "quantiles": [2]}, {"rows": [1]}):
        small, large = both(route, body)
        assert (large.status_code, large.json()) == (small.status_code, small.json())
    small, large = both("/v1/fits", fit)
    assert large.json()["result"]["deviance"] == small.json()["result"]["deviance"]
    small, large = both("/v1/fits", fit, **{"Idempotency-Key": "padded"})
    assert large.json()["id"] == small.json()["id"]


def test_a_dataset_is_scored_as_its_rows_would_be(service, model_id):
    options = {"quantiles": [0.1], "cdf_at": [17], "confidence": 0.9}
    job = scoring(service, model_id=model_id, dataset_id=service.upload(CHILDREN), **options)
    assert (job["result"]["rows"], job["result"]["rows_failed"]) == (3, 1)
    route = f"/v1/jobs/{job['id']}/scores"
    scores = pd.read_parquet(
        io.BytesIO(service.get(route, headers={"Accept": "application/vnd.apache.parquet"}).content)
    )
    assert list(scores.columns) == job["result"]["columns"]
    assert list(scores.columns[:6]) == ["row", "child", "age", "bmi", "data_mean", "mu"]
    rows = [{"age": 6, "bmi": 17.9}, {"age": "lost"}, {"age": 11}]
    first, lost, last = service.post(f"/v1/models/{model_id}/predictions", json={"rows": rows, **options}).json()[
        "rows"
    ]
    assert scores.loc[0, ["z_score", "q0.1", "mu_upper"]].tolist() == pytest.approx(
        [first["z_score"], *first["quantiles"], first["intervals"]["parameters"]["mu"][1]]
    )
    assert (scores["error"][1], scores["mean"][2]) == (lost["error"]["detail"], pytest.approx(last["mean"]))
    csv = service.get(route)
    assert (csv.headers["cache-control"], csv.text.splitlines()[1][:10]) == ("no-store", '1,"\'=1+1",')
    assert pd.read_csv(io.BytesIO(csv.content))["cdf_at_17"][0] == pytest.approx(first["cdf_at"][0], rel=1e-14)
    assert "exported" in [event["action"] for event in service.everything("audit-events", object_id=job["id"])]


def test_a_scoring_is_checked_at_once(service, model_id):
    request = {"model_id": model_id, "dataset_id": service.upload(CHILDREN)}
    assert scoring(service, **request, keep=["child"])["result"]["columns"][:3] == ["row", "child", "mu"]
    assert "Did you mean 'child'" in scoring(service, **request, keep=["chld"])["detail"]
    assert "no column 'age'" in scoring(service, model_id=model_id, dataset_id=service.upload(b"Age\n4\n"))["detail"]
    assert "Only a scoring" in detail(service.get(f"/v1/jobs/{service.submit().json()['id']}/scores"), 409)


def test_scores_and_quoted_cells_go_with_their_dataset_and_are_in_backups(deployment, tmp_path):
    client = deployment.up(max_upload_megabytes=1)
    assert "more than 1 MB" in detail(client.post("/v1/datasets", content=gzip.compress(repeated_growth(60))), 422)
    model_id = client.model()
    before = client.get("/v1/usage").json()["stored_bytes"]
    dataset_id = client.upload(b"age,bmi\n6,17.9\nMarker7391,-16.0625\n8,15\n9,19\n")
    search = {"dataset_id": dataset_id, "families": ["NO", "GA"], "formulas": {"mu": "bmi ~ 1"}}
    searched = client.post("/v1/family-searches", json=search, headers=WAIT).json()
    assert "-16.0625" in searched["result"]["failures"][0]["error"]["detail"]
    client.delete(f"/v1/models/{searched['result']['model_id']}")
    jobs = [scoring(client, model_id=model_id, dataset_id=dataset_id)["id"] for _ in range(2)]
    scores = client.get(f"/v1/jobs/{jobs[0]}/scores?format=parquet").content
    assert deployment.command("backup", str(tmp_path / "backup")).returncode == 0
    assert scores[-200:] in (tmp_path / "backup").read_bytes()

    client.delete(f"/v1/jobs/{jobs[1]}")
    assert client.delete(f"/v1/datasets/{dataset_id}").status_code == 204
    assert "erased" in detail(client.get(f"/v1/jobs/{jobs[0]}/scores"), 410)
    kept = json.dumps([client.job(own) for own in (jobs[0], searched["id"])])
    assert "Marker7391" not in kept and "-16.0625" not in kept and "outside_support" in kept
    for own in (jobs[0], searched["id"]):
        client.delete(f"/v1/jobs/{own}")
    assert client.get("/v1/usage").json()["stored_bytes"] == before
