"""Peak bone density, T-scores and centiles over HTTP."""

import pytest

from lssfit.examples import bone
from tests.rig.client import GROWTH, WAIT, detail


@pytest.fixture(scope="module")
def peaks(service):
    request = {"dataset_id": service.upload(bone().to_csv(index=False).encode()), "column": "bmd", "age": "age"}
    return service.post("/v1/peak-bmd", json=request | {"by": ["sex"]}, headers=WAIT).json()["result"]


def test_a_reference_is_stored_listed_drawn_and_moved(service, peaks):
    url, rows = f"/v1/models/{peaks['model_id']}", {"rows": [{"bmd": 0.8, "sex": "m"}, {"bmd": 800, "sex": "m"}]}
    assert service.get(url).json() == peaks and (peaks["reference"], len(peaks["groups"])) == (None, 2)
    assert [own["kind"] for own in service.everything("models") if own["model_id"] == peaks["model_id"]] == ["peak-bmd"]
    assert [service.get(own["url"]).content[:4] for own in service.get(f"{url}/plots").json()] == [b"<svg"] * 2
    moved = service.post("/v1/models", json=service.get(f"{url}/export").json()).headers["Location"]
    scored, refused = service.post(f"{moved}/t-scores", json=rows).json()["rows"]
    assert (scored["category"], refused["category"], refused["error"]["code"]) == ("osteoporosis", None, "other_units")


def test_each_kind_of_model_says_what_it_is_for(service, peaks):
    url = f"/v1/models/{peaks['model_id']}"
    assert "peak-BMD" in detail(service.post(f"{url}/predictions", json={"rows": []}), 422)
    assert "peak-BMD" in detail(service.get(f"{url}/report"), 422)
    assert "peak-BMD" in detail(
        service.post("/v1/comparisons", json={"model_ids": [peaks["model_id"], service.model()]}), 422
    )
    assert "fitted model" in detail(service.post(f"/v1/models/{service.model()}/t-scores", json={"rows": []}), 422)


def test_a_chart_comes_with_its_model_table_and_picture_and_holds_no_rows(service):
    request = {"dataset_id": service.upload(GROWTH.replace(b"age,", b"=age,")), "response": "bmi", "age": "=age"}
    result = service.post("/v1/centile-charts", json=request | {"by": ["sex"]}, headers=WAIT).json()["result"]
    girls, boys = result["charts"]
    assert girls["n"] + boys["n"] == 2000 and {own["role"] for own in girls["chart"]["panels"][0]["layers"]} == {
        "model"
    }
    drawn = service.get(girls["chart_url"], headers={"Accept": "application/json"}).json()["panels"][0]["layers"][0]
    assert girls["n"] - 10 < len(drawn["x"]) <= girls["n"]
    route = f"/v1/models/{girls['model_id']}/centiles"
    assert service.post(route, json={}).json() == girls["table"]
    assert service.post(route, json={}, headers={"Accept": "text/csv"}).text.startswith("'=age,L,M,S,")
