from importlib import resources

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.waiting import eventually

GROWTH = (resources.files("lssfit.examples") / "growth.csv").read_bytes()
SMOOTH = {"mu": "bmi ~ pb(age) + sex", "sigma": "~ pb(age)", "nu": "~ pb(age)", "tau": "~ pb(age)"}
JSON = {"Content-Type": "application/json"}
WAIT = {"Prefer": "wait=300"}  # Longer than the client's timeout, so a wait that nothing ends is an error.


def repeated_growth(times):
    return GROWTH + GROWTH.partition(b"\n")[2] * (times - 1)


class Client(httpx2.Client):
    def __init__(self, url, key=None):
        self.url = url
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, trust_env=False, verify=False, timeout=180)

    def when_ready(self):
        eventually(lambda: self.get("/readyz").is_success)
        return self

    def upload(self, csv=GROWTH):
        answer = self.post("/v1/datasets", content=csv, headers={"Content-Type": "text/csv"})
        assert answer.status_code == 201, answer.text
        return answer.json()["id"]

    def submit(self, *, wait=True, headers=None, **fields):
        request = {"family": "NO", "formulas": {"mu": "bmi ~ age"}, **fields}
        if "data" not in request and "dataset_id" not in request:
            request["dataset_id"] = self.upload()
        return self.post("/v1/fits", json=request, headers=(WAIT if wait else {}) | (headers or {}))

    def model(self, **fields):
        return self.submit(**fields).json()["result"]["model_id"]

    def job(self, job_id, *, wait=False):
        return self.get(f"/v1/jobs/{job_id}", headers=WAIT if wait else {}).json()

    def started(self, **fields):
        job_id = self.submit(wait=False, **fields).json()["id"]
        eventually(lambda: self.job(job_id)["status"] != "queued")
        return job_id

    def everything(self, route, **query):
        items, query = [], {"limit": 500, **query}
        while query.get("cursor", 1):
            page = self.get(f"/v1/{route}", params=query).json()
            items, query["cursor"] = items + page["items"], page["next_cursor"]
        return items

    def metric(self, name, **labels):
        samples = (s for family in text_string_to_metric_families(self.get("/metrics").text) for s in family.samples)
        return sum(
            sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()
        )


def detail(answer, status):
    """Checks that the answer is a problem document."""
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json"), answer.text
    assert answer.json()["status"] == status
    return answer.json()["detail"]
