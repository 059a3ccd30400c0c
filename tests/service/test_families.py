"""The routes for families and searches."""

import math

import pytest
from scipy import stats

from lssfit.families import FAMILIES
from tests.rig.client import WAIT, detail


def evaluate(service, name, **request):
    return service.post(f"/v1/families/{name}/evaluations", json=request)


def test_the_list_has_every_family(service):
    listed = {entry["name"]: entry for entry in service.get("/v1/families").json()}
    assert list(listed) == list(FAMILIES)
    assert (listed["TF2"]["parameters"], listed["TF2"]["links"]["nu"]) == (["mu", "sigma", "nu"], "logshiftto2")
    assert listed["BEINF0"]["support"] == "numbers from 0 and below 1"


def test_values_inside_and_outside_the_support(service):
    values = evaluate(
        service, "BB", parameters={"mu": 0.25, "sigma": 0.125}, trials=20, x=[-1, 3, 3.5, 21], p=[0.9]
    ).json()
    own = stats.betabinom(20, 2, 6)
    assert values["log_density"] == [None, pytest.approx(own.logpmf(3)), None, None]
    assert values["cdf"] == pytest.approx([0, own.cdf(3), own.cdf(3), 1])
    assert [*values["quantiles"], values["mean"], values["variance"]] == pytest.approx([own.ppf(0.9), *own.stats()])

    heavy = evaluate(service, "TF", parameters={"mu": 0, "sigma": 1, "nu": 1}, x=[1e200]).json()
    assert (heavy["mean"], heavy["cdf"], heavy["log_survival"]) == (
        None,
        [1],
        [pytest.approx(-math.log(math.pi * 1e200))],
    )


def test_samples_follow_the_law_and_the_seed(service):
    first, again, other = (
        evaluate(service, "WEI", parameters={"mu": 3, "sigma": 2}, samples=2000, seed=seed).json()["samples"]
        for seed in (1, 1, 2)
    )
    assert first == again != other and stats.kstest(first, stats.weibull_min(2, scale=3).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "request_", "status", "mentions"),
    [
        ("GAA", {"parameters": {}}, 404, "Did you mean 'GA'?"),
        ("GA", {"parameters": {"mu": 1}}, 422, "needs mu, sigma"),
        ("GA", {"parameters": {"mu": 1, "sigma": 0}}, 422, "sigma is 0"),
        ("PO", {"parameters": {"mu": 1}, "trials": 3}, 422, "binomial"),
        ("PO", {"parameters": {"mu": 1}, "p": [1]}, 422, "`p.0`"),
    ],
)
def test_refusals(service, name, request_, status, mentions):
    assert mentions in detail(evaluate(service, name, **request_), status)


def test_a_search_stores_its_winner(service):
    request = {"dataset_id": service.upload(), "formulas": {"mu": "bmi ~ age", "sigma": "~ age"}}
    job = service.post(
        "/v1/family-searches", json=request | {"families": ["NO", "BE", "BCCGo", "GA"]}, headers=WAIT
    ).json()
    result = job["result"]
    assert [own["name"] for own in result["ranking"]] == ["BCCGo", "GA", "NO"]
    assert [(own["name"], own["error"]["code"]) for own in result["failures"]] == [("BE", "outside_support")]
    stored, alone = (
        service.get(f"/v1/models/{result['model_id']}").json(),
        service.submit(**request, family="BCCGo").json(),
    )
    assert (
        stored == alone["result"] | {"model_id": result["model_id"]} and stored["aic"] == result["ranking"][0]["gaic"]
    )
    assert "Row 1 has" in detail(service.post("/v1/family-searches", json=request | {"families": ["BE", "PO"]}), 422)


def test_the_options_for_a_response_reach_the_job_and_the_export(service):
    data = [{"y": min(i * 7 % 23, 20), "over": i * 7 % 23 > 20} for i in range(60)]
    options = {"censoring": {"right": "over"}, "truncation": {"upper": 90}, "response_range": [0, 100], "resolution": 1}
    result = service.submit(data=data, family="BE", formulas={"mu": "y ~ 1"}, **options).json()["result"]
    imported = service.post("/v1/models", json=service.get(f"/v1/models/{result['model_id']}/export").json()).json()
    rows = service.post(f"/v1/models/{imported['model_id']}/predictions", json={"rows": data}).json()["rows"]
    assert -2 * sum(row["log_density"] for row in rows) == pytest.approx(result["deviance"])
