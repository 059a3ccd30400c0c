import re

import pytest

NOT_ONLY_JSON = {
    "metrics": ["text/plain"],
    "report": ["text/html"],
    "fitted": ["application/json", "text/csv", "application/vnd.apache.parquet"],
    "stagings": ["application/json", "image/svg+xml", "image/png"],
    "centiles": ["application/json", "text/csv"],
    "scores": ["text/csv", "application/vnd.apache.parquet"],
    "plot": ["application/json", "image/svg+xml", "image/png"],
    "{plot}": ["application/json", "image/svg+xml", "image/png"],
}


@pytest.fixture(scope="module")
def document(service):
    return service.get("/openapi.json").json()


def test_every_operation_is_described_and_every_reference_resolves(service, document):
    for path, operations in document["paths"].items():
        for operation in operations.values():
            assert operation["description"] and operation["tags"], path
            for status, response in operation["responses"].items():
                kinds = (
                    [] if status == "204" else ["application/json" if status < "400" else "application/problem+json"]
                )
                if status == "200":
                    kinds = NOT_ONLY_JSON.get(path.rpartition("/")[2], kinds)
                assert list(response.get("content", {})) == kinds, (path, status)
                assert all(content["schema"] for content in response.get("content", {}).values()), (path, status)
    references = set(re.findall(r'"#/components/schemas/([^"]+)"', service.get("/openapi.json").text))
    assert references == set(document["components"]["schemas"])


def test_the_examples_run(service, document):
    content = document["paths"]["/v1/datasets"]["post"]["requestBody"]["content"]
    assert service.upload(content["text/csv"]["example"].encode())
    assert service.post("/v1/datasets", json=content["application/json"]["example"]).status_code == 201

    schemas = document["components"]["schemas"]
    (fit,), (prediction,) = schemas["FitRequest"]["examples"], schemas["PredictionRequest"]["examples"]
    job = service.post("/v1/fits", json=fit, headers={"Prefer": "wait=120"}).json()
    rows = service.post(f"/v1/models/{job['result']['model_id']}/predictions", json=prediction).json()["rows"]
    assert [row["error"] for row in rows] == [None, None] and 1 < rows[0]["z_score"] < 6
    assert (set(job["result"]), set(rows[0])) == tuple(
        set(schemas[name]["properties"]) for name in ("FitResult", "PredictedRow")
    )


def test_the_reference_page_needs_no_internet(service):
    page = service.get("/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert assets and all(asset.startswith("/") and service.get(asset).is_success for asset in assets)
