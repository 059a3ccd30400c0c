"""Times mixtures, peak bone density and automatic charts, each beside a floor."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lssfit
from benchmarks.client import Client
from benchmarks.markdown import line, table
from benchmarks.run import milliseconds
from benchmarks.samples import curves
from tests.rig.deployment import Deployment

CALLS = {"fits": lssfit.fit, "peak-bmd": lssfit.peak_bmd, "centile-charts": partial(lssfit.centile_charts, cores=2)}


def cases() -> Iterator[tuple[str, str, pd.DataFrame, dict[str, Any], str, Callable[[], object]]]:
    rng, line_ = np.random.default_rng(0), {"family": "GA", "formulas": {"mu": "y ~ x"}}
    for rows in (1_000, 1_000_000):
        person, x = np.arange(rows) // 10, rng.uniform(20, 80, rows)
        frame = pd.DataFrame({"person": person, "x": x, "y": rng.gamma(20, np.exp(x / 99 + 0.6 * (person % 3 == 0)))})
        for name, more in (("by row", {}), ("by person", {"group": "person"})):
            request = line_ | {"mixture": {"components": 2, **more}}
            yield (
                f"Two gammas, {name}",
                "fits",
                frame.round(4),
                request,
                "One gamma",
                partial(lssfit.fit, frame, **line_),
            )
    for rows in (1_000, 1_000_000):
        age = rng.uniform(18, 80, rows)
        frame = pd.DataFrame({"age": age, "bmd": rng.normal(1 - 1e-4 * (age - 35) ** 2, 0.1)}).round(4)
        for name, more in (
            ("Gumbel, exact", {}),
            ("Gumbel, 10⁶ resamples", {"resamples": 10**6}),
            ("Polynomial peak", {"age": "age"}),
            ("Smooth peak", {"age": "age", "reference": "smooth"}),
        ):
            yield name, "peak-bmd", frame, {"column": "bmd", **more}, "A sort", partial(np.sort, frame.bmd.to_numpy())
    for case in (curves(7_000), curves(100_000)):
        floor = partial(lssfit.fit, case.frame, **case.model)
        yield "An automatic chart", "centile-charts", case.frame, {"response": "y", "age": "x"}, "One BCTo fit", floor


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), None) as deployment:
        key = deployment.new_key("benchmark")
        client = Client(deployment.up().url, key)
        table("Analysis", "Rows", "HTTP, ms", "Python, ms", "Beside", "ms")
        for name, route, frame, request, beside, floor in cases():
            body = json.dumps(request | {"dataset_id": client.upload(frame.to_csv(index=False).encode())}).encode()
            assert json.loads(client.send(f"/v1/{route}", body))["status"] == "succeeded"
            calls = (partial(client.send, f"/v1/{route}", body), partial(CALLS[route], frame, **request))
            line(name, f"{len(frame):,}", *map(milliseconds, calls), beside, milliseconds(floor))
