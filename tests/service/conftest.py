"""Tests talk to the real command, on loopback."""

import contextlib
import os
import re
import subprocess
import sys
import time
from importlib import resources
from pathlib import Path

import httpx2
import psutil
import pytest

COMMAND = os.environ.get("LSSFIT_COMMAND") or str(Path(sys.executable).with_name("lssfit"))
GROWTH = (resources.files("lssfit.examples") / "growth.csv").read_bytes()
WAIT = {"Prefer": "wait=120"}


def eventually(condition):
    deadline = time.monotonic() + 180  # Only a guard against hanging. The first start compiles the kernels.
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


class Service(httpx2.Client):
    command = COMMAND
    eventually = staticmethod(eventually)

    def __init__(self, folder, *options):
        self.folder, self.log = folder / "data", folder / "log"
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [COMMAND, "serve", "--port", "0", "--data-dir", self.folder, *options],
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                text=True,
            )
        banner = self.process.stdout.readline()
        assert banner, self.log.read_text()
        self.url = re.search(r"http://[\d.:]+", banner)[0]
        super().__init__(base_url=self.url, trust_env=False, timeout=180)
        self.wait_until_ready()

    def wait_until_ready(self):
        eventually(lambda: self.get("/readyz").is_success)

    def stop(self):
        self.close()
        with self.process:
            self.process.terminate()

    def children(self):
        return psutil.Process(self.process.pid).children()

    def upload(self, csv=GROWTH):
        answer = self.post("/v1/datasets", content=csv, headers={"Content-Type": "text/csv"})
        assert answer.status_code == 201, answer.text
        return answer.json()["id"]

    def submit(self, *, wait=True, **fields):
        request = {"family": "NO", "formulas": {"mu": "bmi ~ age"}, **fields}
        if "data" not in request and "dataset_id" not in request:
            request["dataset_id"] = self.upload()
        return self.post("/v1/fits", json=request, headers=WAIT if wait else {})

    def job(self, job_id, *, wait=False):
        return self.get(f"/v1/jobs/{job_id}", headers=WAIT if wait else {}).json()

    def stuck_job(self, **fields):
        """A job that is running and cannot end, because its compute process is suspended."""
        self.wait_until_ready()
        for child in self.children():
            child.suspend()
        job_id = self.submit(wait=False, **fields).json()["id"]
        eventually(lambda: self.job(job_id)["status"] != "queued")
        return job_id

    def stored_bytes(self):
        return b"".join(file.read_bytes() for file in self.folder.iterdir())


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    shared = Service(tmp_path_factory.mktemp("service"))
    yield shared
    shared.stop()
    assert shared.log.read_text() == ""


@pytest.fixture
def start(tmp_path):
    """Starts a service with one worker. Each call uses the same data folder."""
    with contextlib.ExitStack() as stack:

        def started(*options):
            service = Service(tmp_path, "--workers", "1", *options)
            stack.callback(service.stop)
            return service

        yield started
