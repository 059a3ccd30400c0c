"""Times fits, predictions, export, backup and a restart."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import lssfit
from benchmarks.client import Client
from benchmarks.markdown import line, table
from benchmarks.samples import Case, counts, curves, fits, patients
from benchmarks.timing import milliseconds
from tests.rig.deployment import Deployment, running_servers

QUANTILES = [0.03, 0.5, 0.97]


def time_fits(client: Client) -> None:
    table("Model", "Rows", "Upload, ms", "Fit over HTTP, ms", "Fit in Python, ms")
    for case in fits():
        csv = case.frame.to_csv(index=False).encode()
        over_http = milliseconds(partial(client.fit, client.upload(csv), case.model))
        in_python = milliseconds(partial(lssfit.fit, case.frame, **case.model))
        line(case.name, f"{len(case.frame):,}", milliseconds(partial(client.upload, csv)), over_http, in_python)


def time_predictions(client: Client) -> None:
    table("Model", "One row, ms", "× `/healthz`", "Kept alive, ms", "× `/healthz`", "Rows", "HTTP, ms", "Python, ms")
    people = patients(500)
    newcomers = Case("The same, for new people", people.frame.assign(person=-1), people.model)
    for case, scored, count in (
        (counts(1_000), None, 100_000),
        (curves(1_000), None, 100_000),
        (people, None, 100_000),
        (people, newcomers, 100),
    ):
        route = (
            f"/v1/models/{client.fit(client.upload(case.frame.to_csv(index=False).encode()), case.model)}/predictions"
        )
        rows = (scored or case).frame.sample(count, replace=True, random_state=0)
        one, many = (
            json.dumps({"rows": part.to_dict("records"), "quantiles": QUANTILES}).encode() for part in (rows[:1], rows)
        )
        cells = []
        for keep in (False, True):
            rounds = [
                [milliseconds(partial(client.send, *call, keep=keep), 30) for call in ((route, one), ("/healthz",))]
                for _ in range(11)
            ]
            cells += [
                statistics.median(own for own, _ in rounds),
                statistics.median(own / floor for own, floor in rounds),
            ]
        client.connection.close()
        in_python = milliseconds(partial(lssfit.fit(case.frame, **case.model).predict, rows, quantiles=QUANTILES))
        line((scored or case).name, *cells, f"{count:,}", milliseconds(partial(client.send, route, many)), in_python)


def time_moving(client: Client, deployment: Deployment) -> None:
    table("Export a model, ms", "Import it, ms", "Stored, MB", "`lssfit backup`, ms", "`lssfit restore`, ms")
    case = patients(50_000)
    model_id = client.fit(client.upload(case.frame.to_csv(index=False).encode()), case.model)
    export = partial(client.send, f"/v1/models/{model_id}/export")
    cells = [milliseconds(export), milliseconds(partial(client.send, "/v1/models", export()))]
    file, target = deployment.folder / "backup", Deployment(deployment.folder / "restored", deployment.servers)
    cells.append(json.loads(client.send("/v1/usage"))["stored_bytes"] / 2**20)
    cells.append(milliseconds(lambda: deployment.command("backup", file).check_returncode(), 1))
    line(*cells, milliseconds(lambda: target.command("restore", file).check_returncode(), 1))


def time_restart(deployment: Deployment) -> None:
    table("Imports alone, ms", "Restart until `/readyz`, ms")
    restarts = []
    for _ in range(3):
        for node in deployment.nodes:
            node.stop()
        restarts.append(milliseconds(deployment.up, 1))
    importing = [sys.executable, "-c", "import os, app.server; os._exit(0)"]
    line(milliseconds(partial(subprocess.check_call, importing)), statistics.median(restarts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale-out", action="store_true", help="on PostgreSQL and Redis, which must be on the PATH")
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(parser.parse_args().scale_out) as servers,
        Deployment(Path(folder), servers) as deployment,
    ):
        key = deployment.new_key("benchmark")
        service = Client(deployment.up().url, key)
        time_fits(service)
        time_predictions(service)
        time_moving(service, deployment)
        time_restart(deployment)
