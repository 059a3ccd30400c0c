"""Times one-row predictions, export, backup and a restart."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.client import Client
from benchmarks.markdown import line, table
from benchmarks.samples import QUANTILES, Case, counts, curves, patients
from benchmarks.timing import milliseconds
from tests.rig.deployment import Deployment, running_servers


def time_predictions(client: Client) -> None:
    table("Model", "One row, ms", "× `/healthz`", "Kept alive, ms", "× `/healthz`")
    people = patients(500)
    newcomers = Case("The same, for new people", people.frame.assign(person=-1), people.model)
    for case, scored in ((counts(1_000), None), (curves(1_000), None), (people, None), (people, newcomers)):
        model_id = client.fit(client.upload(case.frame.to_csv(index=False).encode()), case.model)
        route, row = f"/v1/models/{model_id}/predictions", (scored or case).frame.sample(1, random_state=0)
        one = json.dumps({"rows": row.to_dict("records"), "quantiles": QUANTILES}).encode()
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
        line((scored or case).name, *cells)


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
        time_predictions(service)
        time_moving(service, deployment)
        time_restart(deployment)
