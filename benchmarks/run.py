"""Times fits, predictions and a restart, and prints the tables of docs/performance.md. Use an idle machine."""

import contextlib
import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from samples import Case, counts, curves, fits, patients

import lssfit

QUANTILES = [0.03, 0.5, 0.97]


class Client:
    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def send(
        self, route: str, body: bytes | None = None, kind: str = "application/json", *, keep: bool = False
    ) -> bytes:
        self.connection.request("POST" if body else "GET", route, body, {"Content-Type": kind, "Prefer": "wait=300"})
        answer = self.connection.getresponse()
        content = answer.read()
        if not keep:
            self.connection.close()
        if answer.status >= 300:
            raise RuntimeError(content.decode())
        return content

    def upload(self, csv: bytes) -> str:
        return json.loads(self.send("/v1/datasets", csv, "text/csv"))["id"]

    def fit(self, dataset_id: str, model: dict[str, Any]) -> str:
        return json.loads(self.send("/v1/fits", json.dumps({**model, "dataset_id": dataset_id}).encode()))["result"][
            "model_id"
        ]


@contextlib.contextmanager
def serving(folder: str) -> Iterator[Client]:
    command = [str(Path(sys.executable).with_name("lssfit")), "serve", "--port", "0", "--data-dir", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            client = Client(int(re.findall(r":(\d+)", server.stdout.readline())[0]))
            for _ in range(6000):
                with contextlib.suppress(RuntimeError):
                    client.send("/readyz")
                    break
                time.sleep(0.02)
            yield client
        finally:
            server.terminate()


def milliseconds(action: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def table(*header: str) -> None:
    print()
    line(*header)
    line(*["---"] * len(header))


def line(*cells: object) -> None:
    shown = [f"{cell:,.{0 if cell >= 10 else 2}f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(shown)} |", flush=True)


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


def time_restart(folder: str) -> None:
    table("Imports alone, ms", "Restart until `/readyz`, ms")
    with contextlib.ExitStack() as stack:
        imports = milliseconds(
            partial(subprocess.check_call, [sys.executable, "-c", "import os, uvicorn, app.service; os._exit(0)"])
        )
        restarts = []
        for _ in range(3):
            restarts.append(milliseconds(lambda: stack.enter_context(serving(folder)), 1))
            stack.close()
    line(imports, statistics.median(restarts))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        with serving(data) as service:
            time_fits(service)
            time_predictions(service)
        time_restart(data)
