"""Diagnostics, plots, the report and comparisons over HTTP."""

import io
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import pandas as pd
import pytest

import lssfit
from lssfit.examples import growth
from tests.rig.client import GROWTH, SMOOTH, WAIT, detail
from tests.rig.deployment import resume
from tests.rig.waiting import eventually

BCT = {"family": "BCTo", "formulas": SMOOTH}


@pytest.fixture(scope="module")
def url(service):
    return f"/v1/models/{service.model(**BCT)}"


def test_the_numbers_are_those_of_python(service, url):
    model = lssfit.fit(growth(), **BCT)
    assert service.get(f"{url}/diagnostics").json()["residuals"] == pytest.approx(dict(model.diagnostics().residuals))
    by_sex = service.get(f"{url}/diagnostics", params={"by": "sex"}).json()["q_statistics"]
    assert [own["label"] for own in by_sex[0]["ranges"]] == ["f", "m"]
    assert service.get(f"{url}/effects").json()["terms"][0]["curves"][0]["upper"] == pytest.approx(
        model.effects().terms[0].curves[0].upper, abs=1e-6
    )
    assert service.get(f"{url}/covariance").json()["matrix"][1] == pytest.approx(model.covariance().iloc[1].tolist())
    asked = {"rows": [{"age": 9, "sex": "f"}, {}], "quantiles": [0.9], "confidence": 0.8}
    scored, refused = service.post(f"{url}/predictions", json=asked).json()["rows"]
    expected = model.predict(**asked).iloc[0]
    assert scored["intervals"]["quantiles"] == [pytest.approx([expected["q0.9_lower"], expected["q0.9_upper"]])]
    assert refused["intervals"] is None


def test_fitted_values_are_the_same_in_pages_csv_and_parquet(service):
    csv = b"y,x\n" + b"".join(b"%d,%s\n" % (k % 5, b"" if k == 1 else b"%d" % k) for k in range(50))
    model_id = service.model(dataset_id=service.upload(csv), family="PO", formulas={"mu": "y ~ x"})
    pages, route = (
        pd.DataFrame(service.everything(f"models/{model_id}/fitted", limit=7)),
        f"/v1/models/{model_id}/fitted",
    )
    assert (list(pages), pages.row[:3].tolist(), len(pages)) == (["row", "mu", "residual"], [1, 3, 4], 49)
    pd.testing.assert_frame_equal(
        pd.read_csv(io.BytesIO(service.get(route, headers={"Accept": "text/csv"}).content)), pages
    )
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(service.get(f"{route}?format=parquet").content)), pages)
    assert "CSV" in detail(service.get(f"{route}?limit=100001"), 422)


@pytest.mark.embedded
def test_every_listed_plot_is_drawn(service, url):
    plots = service.get(f"{url}/plots").json()
    assert len(plots) == 13
    for plot in plots:
        answer = service.get(plot["url"])
        assert (answer.headers["content-type"], answer.content[:4]) == ("image/svg+xml", b"<svg")
        assert answer.headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    ("accept", "start"),
    [
        ("image/png", b"\x89PNG"),
        ("image/png;q=0.5, image/*", b"<svg"),
        ("image/png, */*", b"\x89PNG"),
        ("application/json", b'{"ti'),
        ("text/html,application/xhtml+xml,*/*;q=0.8", b"<svg"),
        ("text/csv", b'{"ty'),
    ],
)
def test_accept_chooses_the_format(service, url, accept, start):
    assert service.get(f"{url}/plots/qq", headers={"Accept": accept}).content[:4] == start


def test_wrong_names_are_explained(service, url):
    assert "'worm'" in detail(service.get(f"{url}/plots/wrom"), 404)
    for route in ("plots/worm", "diagnostics"):
        assert "'age'" in detail(service.get(f"{url}/{route}?by=agee"), 422)
    assert service.get(f"{url}/plots/terms-mu?by=pb(age)&format=json").json()["panels"][0]["title"] == "pb(age)"


@pytest.mark.parametrize("how", ["deleted", "inline", "imported"])
def test_diagnostics_outlive_the_rows_and_what_shows_rows_does_not(service, how):
    source = {"data": growth().to_dict("records")} if how == "inline" else {"dataset_id": service.upload()}
    url = f"/v1/models/{service.model(**source)}"
    before = service.get(f"{url}/diagnostics").json()
    if how == "deleted":
        assert service.get(f"{url}/fitted").is_success
        service.delete(f"/v1/datasets/{source['dataset_id']}")
    if how == "imported":
        url = service.post("/v1/models", json=service.get(f"{url}/export").json()).headers["Location"]
    assert service.get(f"{url}/diagnostics").json() == before
    plots = service.get(f"{url}/plots").json()
    assert [plot["name"] for plot in plots] == ["centiles", "worm", "qq", "terms-mu"]
    assert all(service.get(route).is_success for route in (plots[0]["url"], plots[1]["url"], f"{url}/effects"))
    for route in ("fitted", "plots/histogram", "plots/worm?by=age", "diagnostics?by=age"):
        assert how in detail(service.get(f"{url}/{route}"), 409)


def test_showing_rows_is_a_read_of_their_dataset(service):
    dataset_id = service.upload()
    service.get(f"/v1/models/{service.model(dataset_id=dataset_id)}/fitted?limit=1")
    assert service.everything("audit-events", object_id=dataset_id)[0]["action"] == "read"


def test_a_comparison_is_a_job_and_a_mismatch_is_refused_at_once(service):
    dataset_id = service.upload()
    ids = [service.model(dataset_id=dataset_id, family=name) for name in ("BCCGo", "BCTo")]
    result = service.post("/v1/comparisons", json={"model_ids": ids}, headers=WAIT).json()["result"]
    assert (result["best"][0], result["tests"][0]["smaller"], result["tests"][0]["df"]) == (ids[1], ids[0], 1)
    logged = service.model(dataset_id=dataset_id, formulas={"mu": "log(bmi) ~ age"})
    assert "scales" in detail(service.post("/v1/comparisons", json={"model_ids": [*ids, logged]}), 422)
    assert "twice" in detail(service.post("/v1/comparisons", json={"model_ids": ids * 2}), 422)


@pytest.mark.embedded
def test_a_plot_that_hangs_holds_up_nothing_and_is_stopped(deployment):
    deployment.settings["view_seconds"] = 4
    client = deployment.up()
    resume(for_jobs := deployment.runner.suspend_children())
    url = f"/v1/models/{client.model()}"
    assert client.get(f"{url}/effects").is_success
    (viewer,) = set(deployment.runner.children()) - set(for_jobs)
    viewer.suspend()
    with ThreadPoolExecutor() as threads:
        hanging = threads.submit(client.get, f"{url}/plots/worm")
        assert client.get(f"{url}/diagnostics").is_success and client.model() and not hanging.done()
        assert "--view-seconds" in detail(hanging.result(), 422)
    eventually(lambda: not viewer.is_running())
    assert client.get(f"{url}/effects").is_success


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.mark.embedded
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_report_in_a_browser(service, tmp_path):
    script = "<script>document.title='ran'</script>"
    csv = GROWTH.replace(b"age,sex,bmi", b"$x^$,<script>,bmi").replace(b",f,", f",{script},".encode()) + b"3,m,\n"
    model_id = service.model(
        dataset_id=service.upload(csv),
        family="BCCGo",
        formulas={"mu": "bmi ~ pb(`$x^$`) + `<script>`", "sigma": "~ pb(`$x^$`)"},
    )
    address = f"{service.url}/v1/models/{model_id}/report"

    def browse(target, *options):
        quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
        command = [
            "chromium",
            "--headless",
            "--no-first-run",
            "--no-proxy-server",
            *(f"--disable-{own}" for own in quiet),
        ]
        command += [f"--user-data-dir={tmp_path}/profile", *["--no-sandbox"] * (os.geteuid() == 0), *options, target]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout

    page = Page(browse(address, "--dump-dom"))
    assert "script" not in page.tags and page.tags.count("svg") == 12
    assert {"BCCGo model of bmi", "$x^$", "<script>", "<script>[m]"} <= set(page.texts)
    assert any("heavier tails" in text and "try BCTo" in text for text in page.texts)
    assert any("1 of 2,001 rows were left out" in text for text in page.texts)
    assert all(own.startswith(("#", "data:")) for own in page.addresses)

    (tmp_path / "saved.html").write_bytes(service.get(address).content)
    browse((tmp_path / "saved.html").as_uri(), f"--print-to-pdf={tmp_path}/report.pdf")
    assert 4 <= (tmp_path / "report.pdf").read_bytes().count(b"/Type /Page\n") <= 9
