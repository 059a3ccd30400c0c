"""How a fit's time grows with rows, levels and cores, and what the service adds to it."""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.client import Client
from benchmarks.markdown import line, table
from benchmarks.samples import Case, curves, patients
from benchmarks.timing import Action, in_turns, peak_megabytes
from lssfit.diagnostics.checking import fit_and_check
from lssfit.model.plan import plan
from lssfit.model.spec import ModelSpec
from lssfit.tables.frames import from_frame
from tests.rig.deployment import Deployment


def engine(case: Case, cores: int) -> Action:
    rows = from_frame(case.frame)
    return partial(fit_and_check, plan(ModelSpec(**case.model), rows.types), rows, cores)


def time_growth() -> None:
    table("Model", "Rows", "One core, ms", "× the row above", "Two cores, ms", "Gain", "Peak MB", "× its columns")
    engine(curves(100), 1)()
    for make, sizes in ((curves, (10**4, 10**5, 10**6, 10**7)), (patients, (5_000, 50_000))):
        before = None
        for case in map(make, sizes):
            rows = len(case.frame)
            one, two = in_turns(3 if rows < 10**7 else 1, engine(case, 1), engine(case, 2))
            peak, growth, before = peak_megabytes(engine(case, 2)), f"{one / before:.1f}" if before else "", one
            line(case.name, f"{rows:,}", one, growth, two, one / two, peak, peak * 1e6 / (8 * case.frame.size))


def time_service(client: Client, other: Client) -> None:
    table("Fit", "Engine, ms", "HTTP, ms", "Added, %", "× `/healthz`", "Two at once, ms")
    line_of_100 = Case("A line through 100 rows", curves(100).frame, {"family": "NO", "formulas": {"mu": "y ~ x"}})
    for case, rounds in ((line_of_100, 101), (curves(100_000), 15)):
        body = json.dumps(case.model | {"dataset_id": client.upload(case.frame.to_csv(index=False).encode())}).encode()
        first, second = (partial(own.send, "/v1/fits", body) for own in (client, other))
        with ThreadPoolExecutor() as threads:

            def both(first: Action = first, second: Action = second) -> object:
                return [own.result() for own in [threads.submit(first), threads.submit(second)]]

            alone, served, health, two = in_turns(
                rounds, engine(case, 2), first, partial(client.send, "/healthz"), both
            )
        line(case.name, alone, served, 100 * (served / alone - 1), served / health, two)


if __name__ == "__main__":
    time_growth()
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        key, url = deployment.new_key("benchmark"), deployment.up().url
        time_service(Client(url, key), Client(url, key))
