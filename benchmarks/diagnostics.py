"""Times what diagnostics add to a fit, each view of a model, and other requests while a report is drawn."""

import json
import os
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.client import Client
from benchmarks.markdown import line, table
from benchmarks.samples import curves, fits
from benchmarks.timing import milliseconds
from lssfit.diagnostics.checking import fit_and_check
from lssfit.model.fit import fit_sample
from lssfit.model.plan import Plan, plan
from lssfit.model.sample import select_rows
from lssfit.model.spec import ModelSpec
from lssfit.tables.frames import from_frame
from lssfit.tables.table import Table
from tests.rig.deployment import Deployment

VIEWS = ("diagnostics", "plots/worm", "plots/centiles", "plots/histogram", "plots/terms-mu", "report")
FILES = ("fitted", "fitted?format=csv", "fitted?format=parquet")


def unchecked(planned: Plan, rows: Table) -> None:
    fit_sample(planned, select_rows(planned, rows))


def time_checks(client: Client) -> None:
    table("Model", "Rows", "Fit over HTTP, ms", "Of which diagnostics, ms", "Added, %")
    for case in fits():
        rows = from_frame(case.frame)
        planned = plan(ModelSpec(**case.model), rows.types)
        over_http = partial(client.fit, client.upload(case.frame.to_csv(index=False).encode()), case.model)
        actions = (over_http, partial(fit_and_check, planned, rows, os.cpu_count()), partial(unchecked, planned, rows))
        rounds = [[milliseconds(action, 1) for action in actions] for _ in range(21 if rows.rows < 10_000 else 5)]
        whole, added = statistics.median(own[0] for own in rounds), statistics.median(own[1] - own[2] for own in rounds)
        line(case.name, f"{rows.rows:,}", whole, added, f"{100 * added / (whole - added):.0f}")


def time_views(client: Client, other: Client) -> None:
    routes = []
    for case in (curves(1_000), curves(1_000_000)):
        routes.append(f"/v1/models/{client.fit(client.upload(case.frame.to_csv(index=False).encode()), case.model)}")
    first = milliseconds(partial(client.send, f"{routes[0]}/plots/worm"), 1)
    table("Route", "1,000 rows, ms", "kB", "1,000,000 rows, ms", "kB")
    for view in (*VIEWS, *FILES):
        calls = [partial(client.send, f"{route}/{view}") for route in routes]
        line(f"`{view}`", *(cell for call in calls for cell in (milliseconds(call), len(call()) / 1000)))

    table("The first plot, ms", "One prediction, ms", "The same during a report, ms")
    score = partial(other.send, f"{routes[0]}/predictions", json.dumps({"rows": [{"x": 50}]}).encode())
    idle = milliseconds(score, 300)
    with ThreadPoolExecutor() as threads:
        drawing, meanwhile = threads.submit(client.send, f"{routes[1]}/report"), []
        while not drawing.done():
            meanwhile.append(milliseconds(score, 1))
    line(first, idle, statistics.median(meanwhile))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), None) as deployment:
        key = deployment.new_key("benchmark")
        url = deployment.up().url
        time_checks(Client(url, key))
        time_views(Client(url, key), Client(url, key))
