"""Times uploads in each format, and the scoring of many rows, each beside a floor."""

import gzip
import io
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from python_calamine import CalamineWorkbook

import lssfit
from benchmarks.client import Client
from benchmarks.markdown import line, table
from benchmarks.samples import QUANTILES, counts, curves
from benchmarks.timing import Action, in_turns
from tests.rig.deployment import Deployment


def clinic(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    measured = {"age": rng.uniform(20, 80, rows), "depth": rng.gamma(9, 0.3, rows), "speed": rng.gamma(20, 0.1, rows)}
    given = {"person": np.arange(rows) // 10, "segment": rng.choice(["s5", "s6", "s7", "s8"], rows)}
    return pd.DataFrame(given | measured).round(4)


def beside(name: str, rows: int, action: Action, floor_name: str, floor: Action) -> None:
    action()
    ours, least = in_turns(5, action, floor)
    line(name, f"{rows:,}", ours, floor_name, least, ours / least)


def time_uploads(client: Client, folder: Path) -> None:
    def arrow(read: Callable[[pa.NativeFile], pa.Table], content: bytes) -> Action:
        return lambda: pyarrow.parquet.write_table(read(pa.BufferReader(content)), folder / "floor.parquet")

    def upload(name: str, rows: int, content: bytes, *floor: str | Action) -> None:
        beside(name, rows, partial(client.upload, content), *floor)  # type: ignore[arg-type]

    table("Upload", "Rows", "HTTP, ms", "Floor", "Floor, ms", "×")
    frame, rewritten = clinic(rows := 1_000_000), "Arrow reads it and writes Parquet"
    csv, german = (frame.to_csv(index=False, **own).encode() for own in ({}, {"sep": ";", "decimal": ","}))
    upload("CSV", rows, csv, rewritten, arrow(pyarrow.csv.read_csv, csv))
    told = partial(
        pyarrow.csv.read_csv,
        parse_options=pyarrow.csv.ParseOptions(delimiter=";"),
        convert_options=pyarrow.csv.ConvertOptions(decimal_point=","),
    )
    upload("CSV with decimal commas", rows, german, rewritten, arrow(told, german))
    zipped = gzip.compress(csv, 6)
    upload(
        "CSV in gzip",
        rows,
        zipped,
        rewritten,
        arrow(lambda own: pyarrow.csv.read_csv(pa.input_stream(own, "gzip")), zipped),
    )
    upload("Parquet", rows, parquet := frame.to_parquet(), rewritten, arrow(pyarrow.parquet.read_table, parquet))
    some = frame[: (rows := 100_000)]
    lines, records = (some.to_json(orient="records", lines=own).encode() for own in (True, False))
    upload("JSON Lines", rows, lines, rewritten, arrow(pyarrow.json.read_json, lines))
    upload("JSON", rows, records, "orjson decodes it", partial(orjson.loads, records))
    some.to_excel(book := io.BytesIO(), index=False)

    def cells() -> object:
        return (
            CalamineWorkbook.from_filelike(io.BytesIO(book.getvalue()))
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )

    upload("xlsx", rows, book.getvalue(), "Calamine reads its cells", cells)


def time_scoring(client: Client) -> None:
    table("Scoring, with three quantiles", "Rows", "HTTP, ms", "Floor", "Floor, ms", "×")
    for case in (counts(1_000), curves(1_000)):
        model_id = client.fit(client.upload(case.frame.to_csv(index=False).encode()), case.model)
        rows = case.frame.sample(100_000, replace=True, random_state=0)
        body = orjson.dumps({"rows": rows.to_dict("records"), "quantiles": QUANTILES})
        predict = partial(client.send, f"/v1/models/{model_id}/predictions", body)
        coding = partial(recode, orjson, body, answer := orjson.loads(predict()))
        beside(f"{case.name}: predictions", 100_000, predict, "orjson decodes the rows and encodes the answer", coding)
        beside("The same", 100_000, predict, "Python's `json` does", partial(recode, json, body, answer))
        request = {
            "model_id": model_id,
            "dataset_id": client.upload(rows.to_parquet(index=False)),
            "quantiles": QUANTILES,
        }
        floor = partial(lssfit.fit(case.frame, **case.model).predict, rows, quantiles=QUANTILES)
        for kind in ("parquet", "csv"):
            beside(
                f"{case.name}: a job, and its {kind}",
                len(rows),
                partial(score, client, request, kind),
                "`Model.predict`",
                floor,
            )


def recode(library: ModuleType, body: bytes, answer: object) -> None:
    library.loads(body)
    library.dumps(answer)


def score(client: Client, request: dict[str, object], kind: str) -> None:
    job = client.job("scorings", request)
    client.send(f"/v1/jobs/{job['id']}/scores?format={kind}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Deployment(Path(scratch)) as deployment:
        key = deployment.new_key("benchmark")
        service = Client(deployment.up().url, key)
        time_uploads(service, Path(scratch))
        time_scoring(service)
