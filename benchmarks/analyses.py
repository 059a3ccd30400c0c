"""Times analyses over HTTP and in Python, each beside a floor."""

import json
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.client import Client
from benchmarks.markdown import line, table
from benchmarks.timing import milliseconds
from tests.rig.deployment import Deployment


class Case(NamedTuple):
    name: str
    route: str
    in_python: Callable[..., object]
    frame: pd.DataFrame
    request: dict[str, Any]
    beside: str
    floor: Callable[[], object]


def time_analyses(cases: Iterable[Case]) -> None:
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder), None) as deployment:
        key = deployment.new_key("benchmark")
        client = Client(deployment.up().url, key)
        table("Analysis", "Rows", "HTTP, ms", "Python, ms", "Beside", "ms")
        for name, route, in_python, frame, request, beside, floor in cases:
            body = json.dumps(request | {"dataset_id": client.upload(frame.to_csv(index=False).encode())}).encode()
            assert json.loads(client.send(f"/v1/{route}", body))["status"] == "succeeded"
            calls = (partial(client.send, f"/v1/{route}", body), partial(in_python, frame, **request))
            line(name, f"{len(frame):,}", *map(milliseconds, calls), beside, milliseconds(floor))
