"""100 clients of 10 tenants each upload a table, fit it, poll, score a row and delete the table, over and over."""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.client import Client, RefusedError
from benchmarks.markdown import line, table
from benchmarks.samples import curves
from tests.rig.deployment import Deployment, running_servers

CLIENTS, TENANTS, SAMPLES = 100, 10, 6
TABLES = [curves(rows) for rows in range(1_950, 2_050, 10)]


class Load:
    def __init__(self, seconds: float) -> None:
        self.until = time.monotonic() + seconds
        self.times: defaultdict[str, list[float]] = defaultdict(list)
        self.failures: Counter[object] = Counter()

    def work(self, client: Client, number: int) -> None:
        case = TABLES[number % len(TABLES)]
        csv = case.frame.to_csv(index=False).encode()
        while time.monotonic() < self.until:
            try:
                self._round(client, csv, case.model)
            except (RefusedError, OSError) as error:
                self.failures[error.args[0]] += 1
                client.connection.close()

    def _round(self, client: Client, csv: bytes, model: dict[str, Any]) -> None:
        def timed(step: str, *request: Any, **options: Any) -> Any:
            began = time.perf_counter()
            answer = client.send(*request, **options, keep=True)
            self.times[step].append(time.perf_counter() - began)
            return answer and json.loads(answer)

        dataset_id = timed("Upload", "/v1/datasets", csv, "text/csv")["id"]
        began = time.perf_counter()
        job = timed("Submit", "/v1/fits", json.dumps({**model, "dataset_id": dataset_id}).encode(), wait=0)
        while job["status"] in ("queued", "running"):
            job = json.loads(client.send(f"/v1/jobs/{job['id']}", wait=2, keep=True))
        self.times["Submit to result"].append(time.perf_counter() - began)
        if job["status"] != "succeeded":
            raise RefusedError(job["error"]["code"])
        timed("First score", f"/v1/models/{job['result']['model_id']}/predictions", b'{"rows": [{"x": 50, "y": 20}]}')
        timed("Delete", f"/v1/datasets/{dataset_id}", method="DELETE")


def parts(deployment: Deployment) -> dict[str, list[psutil.Process]]:
    found = {
        "API": [psutil.Process(deployment.api.process.pid)],
        "Compute processes": [*deployment.runner.fork_servers(), *deployment.runner.children()],
    }
    if deployment.servers:
        postgres, redis = (psutil.Process(server.process.pid) for server in deployment.servers)
        worker = psutil.Process(deployment.runner.process.pid)
        found |= {"Worker": [worker], "PostgreSQL": [postgres, *postgres.children()], "Redis": [redis]}
    return found


def readings(deployment: Deployment) -> dict[str, np.ndarray]:
    """For each part, its processor seconds so far and its megabytes (PSS)."""
    totals: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for name, processes in parts(deployment).items():
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                totals[name] += sum(process.cpu_times()[:4]), process.memory_full_info().pss / 2**20
    return totals


def run(deployment: Deployment, seconds: float) -> Load:
    keys = [deployment.new_key(f"tenant-{number}") for number in range(TENANTS)]
    url = deployment.up().url
    time.sleep(3)  # The other compute processes warm up too.
    load, began, samples = Load(seconds), time.monotonic(), [readings(deployment)]
    with ThreadPoolExecutor(CLIENTS) as threads:
        working = threads.map(load.work, [Client(url, keys[n % TENANTS]) for n in range(CLIENTS)], range(CLIENTS))
        for _ in range(SAMPLES):
            time.sleep(seconds / SAMPLES)
            samples.append(readings(deployment))
        list(working)
    fits, spent, last = len(load.times["Delete"]), time.monotonic() - began, readings(deployment)

    print(f"{fits:,} fits in {spent:.0f} s: {fits / spent:.1f} a second. Failures: {dict(load.failures) or 'none'}")
    table("Step", "Median, ms", "95%, ms", "99%, ms", "Longest, ms")
    for step, times in load.times.items():
        line(step, *1000 * np.quantile(times, [0.5, 0.95, 0.99, 1]))
    table("Part", "Processor ms a fit", *(f"MB at {k * seconds / SAMPLES:.0f} s" for k in range(1, SAMPLES + 1)))
    for name, (before, _) in samples[0].items():
        line(name, 1000 * (last[name][0] - before) / fits, *(sample[name][1] for sample in samples[1:]))
    return load


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale-out", action="store_true", help="on PostgreSQL and Redis, which must be on the PATH")
    parser.add_argument("--seconds", type=float, default=120)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(options.scale_out) as servers,
        Deployment(Path(folder), servers) as deployment,
    ):
        sys.exit(bool(run(deployment, options.seconds).failures))
