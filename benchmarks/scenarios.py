"""Runs the 13 liver scenarios as one job, and prints their table and its time."""

import json
import tempfile
import time
from pathlib import Path

from benchmarks.client import Client
from benchmarks.markdown import line, table
from lssfit.examples import liver_scenarios
from tests.rig.deployment import Deployment

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), None) as deployment:
        key = deployment.new_key("benchmark")
        client, began = Client(deployment.up().url, key), time.perf_counter()
        job = json.loads(client.send("/v1/simulations", json.dumps(liver_scenarios()).encode()))
        while job["status"] in ("queued", "running"):
            job = json.loads(client.send(f"/v1/jobs/{job['id']}"))
        seconds = time.perf_counter() - began
    table("Scenario", "Change", "Gain in deviance", "Gain in points inside the band", "Failed fits")
    for number, scenario in enumerate(job["result"]["generators"], 1):
        gains = (scenario["gains"][0][name] for name in ("deviance", "outside"))
        cells = (f"{own['mean']:.1f} ± {own['std_error']:.1f}".replace("-", "−") for own in gains)
        line(number, scenario["name"], *cells, sum(own["failed"] for own in scenario["candidates"]))
    print(f"\n{seconds:.0f} s")
