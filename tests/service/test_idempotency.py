import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig.client import JSON, detail

ROWS = [{"age": i, "bmi": i**2} for i in range(9)]


@pytest.fixture
def once():
    return JSON | {"Idempotency-Key": str(uuid.uuid4())}


@pytest.fixture(scope="module")
def bodies(service):
    """For each route that creates something, two different requests."""
    fits = [{"family": family, "formulas": {"mu": "bmi ~ age"}, "data": ROWS} for family in ("NO", "TF")]
    results = [service.submit(**fit).json()["result"] for fit in fits]
    models = [service.get(f"/v1/models/{result['model_id']}/export").json() for result in results]
    return {"/v1/datasets": [ROWS, ROWS[1:]], "/v1/fits": fits, "/v1/models": models}


def test_every_post_that_creates_something_takes_the_header(service):
    posts = [own["post"] for own in service.get("/openapi.json").json()["paths"].values() if "post" in own]
    creating = [post for post in posts if post["responses"].keys() & {"201", "202"}]
    assert creating and all("Idempotency-Key" in [own["name"] for own in post["parameters"]] for post in creating)


@pytest.mark.parametrize("route", ["/v1/datasets", "/v1/fits", "/v1/models"])
def test_one_key_makes_one_object(service, bodies, once, route):
    body, other = bodies[route]
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda _: service.post(route, json=body, headers=once), range(8)))
    ((status, location),) = {(answer.status_code, answer.headers["Location"]) for answer in answers}
    assert status in (201, 202)
    assert sum("Idempotent-Replayed" not in answer.headers for answer in answers) == 1
    assert service.post(route, json=body).headers["Location"] != location

    assert "different request" in detail(service.post(route, json=other, headers=once), 422)
    service.delete(location)
    assert "deleted" in detail(service.post(route, json=body, headers=once), 410)


def test_a_job_is_replayed_with_its_result_even_after_its_dataset_has_gone(service, once):
    request = {"dataset_id": service.upload(), "family": "NO", "formulas": {"mu": "bmi ~ 1", "sigma": "~ age"}}
    first = service.submit(**request, headers=once).json()
    service.delete(f"/v1/datasets/{request['dataset_id']}")
    reordered = json.dumps(request | {"formulas": dict(reversed(request["formulas"].items()))}, indent=2)
    assert service.post("/v1/fits", content=reordered, headers=once).json() == first


def test_a_refused_request_does_not_use_up_its_key(service, once):
    assert detail(service.submit(data=ROWS, family="?", headers=once), 422)
    assert service.submit(data=ROWS, headers=once).json()["status"] == "succeeded"
    assert "255" in detail(service.submit(data=ROWS, headers={"Idempotency-Key": "k" * 256}), 422)


def test_a_form_is_the_same_whatever_its_boundary(service, once):
    del once["Content-Type"]
    answers = [service.post("/v1/datasets", files={"file": ("t.csv", b"x\n1\n")}, headers=once) for _ in range(2)]
    assert answers[0].json() == answers[1].json()
