"""Selections, term tests, J tests and validations over HTTP."""

import pytest

from tests.rig.client import GROWTH, SMOOTH, WAIT, detail, repeated_growth
from tests.rig.waiting import eventually

LINE = {"name": "line", "model": {"family": "NO", "formulas": {"mu": "bmi ~ age + sex"}}}


@pytest.fixture(scope="module")
def dataset_id(service):
    return service.upload()


def result(service, route, **request):
    job = service.post(f"/v1/{route}", json=request, headers=WAIT).json()
    assert job["status"] == "succeeded", job
    return job["result"]


def test_a_selected_model_is_stored_and_its_terms_are_tested(service, dataset_id):
    chosen = result(
        service,
        "selections",
        dataset_id=dataset_id,
        family="GA",
        formulas={"mu": "bmi ~ 1"},
        scope={"mu": "~ pb(age) + sex"},
    )
    assert chosen["formulas"] == service.get(f"/v1/models/{chosen['model_id']}").json()["spec"]["formulas"]
    assert {own["name"] for own in result(service, "term-tests", model_id=chosen["model_id"])["mu"]} == {
        "pb(age)",
        "sex",
    }


def test_what_refits_a_model_needs_its_dataset(service):
    dataset_id = service.upload()
    ids = [service.model(dataset_id=dataset_id, formulas={"mu": f"bmi ~ {term}"}) for term in ("I(age^2)", "log(age)")]
    assert (
        result(service, "comparisons", model_ids=ids, non_nested=True, bootstrap=9)["non_nested"]["mj"]["choice"]
        == ids[0]
    )
    service.delete(f"/v1/datasets/{dataset_id}")
    assert "deleted" in detail(service.post("/v1/term-tests", json={"model_id": ids[0]}), 409)
    assert result(service, "comparisons", model_ids=ids)["non_nested"] is None


def test_a_separate_dataset_is_scored_and_none_of_its_cells_is_kept(service, dataset_id):
    test_id = service.upload(GROWTH + b"5,secret,16\n")
    job = service.post(
        "/v1/validations",
        json={"dataset_id": dataset_id, "test_dataset_id": test_id, "candidates": [LINE]},
        headers=WAIT,
    )
    assert job.json()["result"]["unscored"] == [{"code": "unknown_level", "rows": 1}] and "secret" not in job.text
    assert service.get(f"/v1/jobs/{job.json()['id']}/plot").content[:4] == b"<svg"
    assert "validation" in detail(service.get(f"/v1/jobs/{service.submit().json()['id']}/plot"), 409)


def test_a_long_validation_shows_progress_and_can_be_cancelled(service):
    slow = {"name": "slow", "model": {"family": "BCTo", "formulas": SMOOTH}}
    request = {"dataset_id": service.upload(repeated_growth(5)), "candidates": [slow], "folds": 10, "repeats": 100}
    job_id = service.post("/v1/validations", json=request).json()["id"]
    eventually(lambda: service.job(job_id)["progress"] > 0)
    assert service.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
