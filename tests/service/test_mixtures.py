"""Mixtures, staging, component searches and simulations over HTTP."""

import pytest

from lssfit.examples import liver
from tests.rig.client import WAIT, detail

MODEL = {"family": "GA", "formulas": {"mu": "speed ~ age + depth"}}
STAGES = {"posterior": {"cutoffs": [0.5], "labels": ["soft", "<stiff>"]}}


@pytest.fixture(scope="module")
def dataset_id(service):
    return service.upload(liver().to_csv(index=False).encode())


def test_a_patient_is_staged_by_an_imported_mixture(service, dataset_id):
    url = f"/v1/models/{service.model(dataset_id=dataset_id, **MODEL, mixture={'components': 2, 'group': 'patient'})}"
    imported = service.post("/v1/models", json=service.get(f"{url}/export").json()).headers["Location"]
    rows = [{"patient": 1, "age": 50, "depth": 4, "speed": 2}, {"patient": 1, "age": 50, "depth": 4}, {"patient": 1}]
    read, unread, refused = service.post(f"{imported}/predictions", json={"rows": rows, "staging": STAGES}).json()[
        "rows"
    ]
    assert read["posterior"][1] > 0.9 and read["stage"] == {"posterior": "<stiff>"}
    assert (unread["posterior"], unread["stage"], refused["stage"]) == (None, {"posterior": None}, None)

    crossing = STAGES | {"measurement": {"cutoffs": [1.4], "labels": ["F0", "F4"]}}
    table = service.post(f"{url}/stagings", json=crossing).json()
    assert (
        sum(sum(own["counts"]) for own in table["rows"]) == 800 == len(table["figure"]["panels"][0]["layers"][0]["x"])
    )
    assert (
        b"&lt;stiff&gt;" in service.post(f"{url}/stagings", json=crossing, headers={"Accept": "image/svg+xml"}).content
    )
    assert "posterior[2]" in service.get(f"{url}/fitted?limit=1").json()["items"][0]
    assert "'age'" in detail(service.post(f"{url}/stagings", json=STAGES | {"column": "agee"}), 422)


def test_staging_needs_a_mixture_and_a_fit_a_family(service, dataset_id):
    url = f"/v1/models/{service.model()}"
    assert "not a mixture" in detail(service.post(f"{url}/predictions", json={"rows": [], "staging": STAGES}), 422)
    request = {"dataset_id": dataset_id, "formulas": MODEL["formulas"]}
    assert detail(service.post("/v1/fits", json=request), 422) == "`family` is required."
    request["mixture"] = {"components": 2, "families": ["GA", "LOGNO"]}
    assert service.post("/v1/fits", json=request, headers=WAIT).json()["result"]["family"] == "GA"


def test_a_component_search_stores_the_best(service, dataset_id):
    request = MODEL | {"dataset_id": dataset_id, "components": [1, 3], "mixture": {"group": "patient"}}
    result = service.post("/v1/component-searches", json=request, headers=WAIT).json()["result"]
    assert result["components"] == len(service.get(f"/v1/models/{result['model_id']}").json()["components"]) == 2


def test_the_example_simulation_runs_and_a_huge_one_is_refused(service):
    (request,) = service.get("/openapi.json").json()["components"]["schemas"]["SimulationRequest"]["examples"]
    (scenario,) = service.post("/v1/simulations", json=request, headers=WAIT).json()["result"]["generators"]
    assert scenario["gains"][0]["deviance"]["mean"] > 5 and len(scenario["candidates"][1]["outside"]) == 5
    assert "100,000" in detail(service.post("/v1/simulations", json=request | {"replicates": 60_000}), 422)
