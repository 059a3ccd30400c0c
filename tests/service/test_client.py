import subprocess
import sys
from importlib import resources

import httpx2
import numpy as np
import pandas as pd
import pytest

import lssfit
from lssfit.client import Client, ServiceError, connection
from lssfit.examples import growth, liver

pytestmark = pytest.mark.embedded
LINE = {"family": "NO", "formulas": {"mu": "bmi ~ age"}}
GROWTH_FILE = resources.files("lssfit.examples") / "growth.csv"


@pytest.fixture(scope="module")
def client(service):
    with Client(service.url) as made:
        yield made


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connection, "sleep", taken.append)
    return taken


def assert_same(remote, local):
    pd.testing.assert_frame_equal(remote.fillna(np.nan), local.fillna(np.nan), check_dtype=False, rtol=1e-9)


def test_importing_it_loads_no_numerical_library():
    code = "import sys, lssfit.client; print(*sys.modules.keys() & {'numpy', 'numba', 'scipy', 'pandas', 'fastapi'})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


def test_frames_give_what_the_library_gives(client):
    data = growth().assign(age=lambda own: own.age / 3, note=[1, "two"] * 1000)
    data["sex"] = pd.Categorical(data.sex, ["m", "f"])
    spec = {"family": "BCCGo", "formulas": {"mu": "bmi ~ pb(age) + sex"}, "fixed": {"nu": np.float64(-1)}}
    remote, local = client.fit(client.upload(data), **spec), lssfit.fit(data, **spec)
    assert str(remote.summary) == str(local.summary) and "sex[f]" in str(remote.summary)

    rows = pd.DataFrame(
        {"age": [99, 1 / 3, None, 2, 2], "sex": list("mffmm"), "bmi": [15, 16, 17, None, np.inf]}, index=list("edcba")
    ).assign(seen=pd.Timestamp("2026-01-01"))
    asked = {"quantiles": np.array([0.03, 0.5]), "cdf_at": [20], "confidence": 0.9}
    assert_same(remote.predict(rows[:4], **asked), local.predict(rows[:4], **asked))
    assert "Inf" in remote.predict(rows).error["a"]
    assert remote.predict([{"age": 99}], quantiles=[0.5])["q0.5"].isna().all() and remote.predict([]).empty
    assert_same(remote.centiles(given={"sex": "f"}), local.centiles(given={"sex": "f"}))

    copy = client.import_model(remote.to_json())
    assert copy.id != remote.id and copy.diagnostics() == remote.diagnostics() and "<svg" in copy.report()
    copy.delete()
    assert copy.id not in [own["model_id"] for own in client.each("models")]


def test_a_stored_dataset_is_scored_and_no_copy_stays(client, tmp_path):
    model = client.fit(client.upload(GROWTH_FILE), **LINE)
    (tmp_path / "new.csv").write_text("child\tage\nA\t1,250\nB\t\n")
    scores = model.score(client.upload(tmp_path / "new.csv", decimal="comma"), quantiles=[0.9], keep=["child"])
    assert scores["q0.9"][0] == model.predict([{"age": 1.25}], quantiles=[0.9])["q0.9"][0]
    assert (scores.child.tolist(), scores.error.notna().tolist()) == (["A", "B"], [False, True])
    assert next(client.each("jobs"))["kind"] == "fits"


def test_dates_in_frames(client):
    data = growth().assign(day=lambda own: pd.Timestamp("2020-01-01") + pd.to_timedelta(own.age.round(), "D"))
    spec = {"family": "NO", "formulas": {"mu": "bmi ~ day"}}
    assert_same(client.fit(client.upload(data), **spec).predict(data[:3]), lssfit.fit(data, **spec).predict(data[:3]))


def test_a_mixtures_posterior_and_stages(client):
    data = liver()
    spec = {"family": "LOGNO", "formulas": {"mu": "speed ~ 1"}, "mixture": {"components": 2, "group": "patient"}}
    remote = client.fit(client.upload(data.to_dict("records")), **spec)
    local = lssfit.Model.from_json(remote.to_json())
    staging = {"posterior": {"cutoffs": [0.5], "labels": ["low", "high"]}}
    assert_same(remote.predict(data[:30], staging=staging), local.predict(data[:30], staging=staging))


def test_refusals_and_failed_jobs_are_exceptions(client):
    dataset = client.upload(GROWTH_FILE)
    for formula, code in (("bmi ~ agee", "unknown_column"), ("bmi ~ age + I(2 * age)", "redundant_term")):
        with pytest.raises(ServiceError, match="age") as caught:
            client.fit(dataset, family="NO", formulas={"mu": formula})
        assert (caught.value.status, caught.value.code) == (422, code)
    with pytest.raises(ServiceError, match=r"no such route|no model"):
        client.model(f"../datasets/{dataset.id}").delete()
    client.delete_dataset(dataset)


def test_waiting_may_time_out_and_a_job_be_cancelled(client):
    dataset, shares = client.upload(GROWTH_FILE), []
    job = client.submit("family-searches", dataset, formulas={"mu": "bmi ~ pb(age)", "sigma": "~ pb(age)"})
    with pytest.raises(TimeoutError, match=job.id):
        job.wait(0, shares.append)
    job.cancel()
    with pytest.raises(ServiceError, match="cancelled"):
        client.job(job.id).wait()
    assert len(shares) == 1 and 0 <= shares[0] < 1


class Forgetful(httpx2.HTTPTransport):
    """Every request arrives, and every other answer is lost."""

    sent = 0

    def handle_request(self, request):
        answer = super().handle_request(request)
        self.sent += 1
        if self.sent % 2:
            answer.close()
            raise httpx2.ReadError("lost")
        return answer


def test_a_request_whose_answer_is_lost_makes_nothing_twice(service, client, pauses):
    def counts():
        return np.array([len(list(client.each(kind, limit=20))) for kind in ("datasets", "jobs", "models")])

    before = counts()
    with Client(service.url, transport=Forgetful()) as unlucky:
        model = unlucky.fit(unlucky.upload(GROWTH_FILE), **LINE)
        assert (counts() - before).tolist() == [1, 1, 1]
        model.delete()
    assert (counts() - before).tolist() == [1, 1, 0] and len(pauses) >= 3


@pytest.mark.parametrize(("status", "attempts"), [(503, 3), (429, 3), (500, 1), (404, 1), (302, 1)])
def test_only_what_may_pass_is_tried_again_and_no_sooner_than_asked(pauses, status, attempts):
    seen = []

    def answer(request):
        seen.append(request.headers["Authorization"])
        return httpx2.Response(status, headers={"Retry-After": "2"}, text="<h1>A proxy's page</h1>")

    with (
        Client(key="k\n", retries=2, transport=httpx2.MockTransport(answer)) as own,
        pytest.raises(ServiceError) as caught,
    ):
        own.job("1")
    assert (caught.value.status, caught.value.code, seen) == (status, "unexpected_answer", ["Bearer k"] * attempts)
    assert len(pauses) == attempts - 1 and all(2 <= pause < 3 for pause in pauses)


def test_a_service_that_is_down(pauses):
    def refuse(request):
        raise httpx2.ConnectError("refused")

    with Client(transport=httpx2.MockTransport(refuse)) as own, pytest.raises(ServiceError, match="8000") as caught:
        own.job("1")
    assert (caught.value.code, len(pauses)) == ("unreachable", 6)
