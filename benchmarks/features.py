"""Every feature, as each interface calls it, beside a floor."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv

import lssfit
from benchmarks import terms
from benchmarks.client import Client
from benchmarks.samples import QUANTILES, counts, curves, patients
from benchmarks.timing import Action
from lssfit.tables.files import ReadOptions, read_file

CORES = 2
LINE = {"mu": "y ~ x", "sigma": "~ x"}


@dataclass(frozen=True)
class Feature:
    name: str
    frame: pd.DataFrame
    over_http: Callable[[Client, str], Action]  # given the dataset's id
    in_python: Action
    floor_name: str
    floor: Action
    commands: tuple[list[str], ...] = ()  # The last is timed. DATA and MODEL stand for files.


def job(
    name: str, route: str, function: Callable[..., object], frame: pd.DataFrame, request: dict, *rest: Any
) -> Feature:
    def over_http(client: Client, dataset_id: str) -> Action:
        return partial(client.job, route, request | {"dataset_id": dataset_id})

    return Feature(name, frame, over_http, partial(function, frame, **request), *rest)


def flags(model: dict[str, Any]) -> list[str]:
    given = {**model["formulas"], **{name: own for name, own in model.items() if name != "formulas" and own}}
    return [f"--{name}={own if isinstance(own, str) else json.dumps(own)}" for name, own in given.items()]


def plain(frame: pd.DataFrame) -> tuple[str, Action]:
    formulas = {"mu": f"y ~ {frame.columns[0]}"}
    return "A normal line", partial(lssfit.fit, frame, family="NO", formulas=formulas)


def fit(name: str, frame: pd.DataFrame, model: dict[str, Any]) -> Feature:
    return job(name, "fits", lssfit.fit, frame, model, *plain(frame), (["fit", "DATA", *flags(model)],))


def families(rows: int) -> Iterator[Feature]:
    rng = np.random.default_rng([rows, 1])
    x = rng.uniform(0, 1, rows)
    mean, noise = np.exp(1 + x), rng.standard_t(7, rows)
    for name, family, y, more in (
        ("Real", "JSU", mean + noise + rng.exponential(1, rows), {}),
        ("Real, three starts", "ST3", mean + noise + rng.exponential(1, rows), {}),
        ("Positive", "GG", rng.gamma(4, mean), {}),
        ("Unit interval", "BEINF", np.clip(rng.beta(mean, 3) * 1.2 - 0.15, 0, 1), {}),
        ("Counts", "ZINBI", rng.negative_binomial(3, 3 / (3 + mean)) * (noise < 1), {}),
        ("Binomial", "BB", rng.binomial(20, rng.beta(mean, 4)), {"trials": "n"}),
        ("Classes", "MN3", 1 + (x + noise > 0) + (noise > 1), {}),
        ("Censored", "WEI", np.minimum(mean * rng.weibull(2, rows), 6), {"censoring": {"right": "open"}}),
        ("Rounded", "GA", np.round(rng.gamma(4, mean)), {"resolution": 1}),
    ):
        frame = pd.DataFrame({"x": x, "y": y, "n": 20, "open": (y == 6) * 1}).round(5)
        yield fit(f"{name}: {family}", frame, {"family": family, "formulas": LINE, **more})
    for case in (curves(rows), counts(rows), patients(rows // 10)):
        yield fit(case.name, case.frame, case.model)


def flexible(rows: int) -> Iterator[Feature]:
    return (fit(case.name, case.frame(rows, 2), case.model) for case in terms.cases())


def studies(rows: int) -> Iterator[Feature]:
    rng, single = np.random.default_rng([rows, 2]), {"family": "GA", "formulas": LINE}
    frame = pd.DataFrame(rng.uniform(0, 2, (rows, 6)), columns=[*"xabcde"]).assign(person=np.arange(rows) // 10)
    frame["y"] = rng.gamma(20, np.exp(frame.x / 3 + frame.a / 9 + 0.6 * (frame.person % 3 == 0)))
    one = "One fit", partial(lssfit.fit, frame := frame.round(4), **single)
    for name, more in (("row", {}), ("person", {"group": "person"})):
        yield fit(f"Two gammas, by {name}", frame, single | {"mixture": {"components": 2, **more}})
    ten = {"formulas": LINE, "families": ["GA", "IG", "LOGNO", "WEI", "BCCGo", "BCTo", "BCPEo", "GG", "NO", "exGAUS"]}
    command = ["fit", "DATA", *flags({"formulas": LINE}), "--families", *ten["families"]]
    yield job(
        "Ten families", "family-searches", partial(lssfit.search_families, cores=CORES), frame, ten, *one, (command,)
    )
    counting, request = partial(lssfit.search_components, cores=CORES), single | {"components": [1, 3]}
    yield job("One to three components", "component-searches", counting, frame, request, *one)
    request = single | {"scope": dict.fromkeys(LINE, "~ x + a + b + c + d + e")}
    yield job("Stepwise, 12 terms", "selections", partial(lssfit.select, cores=CORES), frame, request, *one)
    request = {"candidates": [{"name": "a", "model": single}]}
    yield job("Ten folds", "validations", partial(lssfit.validate, cores=CORES), frame, request, *one)


def clinic(rows: int) -> Iterator[Feature]:
    rng = np.random.default_rng([rows, 3])
    age = rng.uniform(18, 80, rows)
    frame = pd.DataFrame({"age": age, "bmd": rng.normal(1 - 1e-4 * (age - 35) ** 2, 0.1)}).round(4)
    floor = "A sort", partial(np.sort, frame.bmd.to_numpy())
    for name, more in (("Gumbel", {}), ("by age", {"age": "age", "reference": "smooth"})):
        yield job(f"Peak BMD, {name}", "peak-bmd", lssfit.peak_bmd, frame, {"column": "bmd", **more}, *floor)
    case, chart = curves(rows), partial(lssfit.centile_charts, cores=CORES)
    floor = "One fit", partial(lssfit.fit, case.frame, **case.model)
    yield job("An automatic chart", "centile-charts", chart, case.frame, {"response": "y", "age": "x"}, *floor)


def uses(rows: int) -> Iterator[Feature]:
    case = curves(rows)
    frame, model, csv = case.frame, lssfit.fit(case.frame, **case.model), case.frame.to_csv(index=False).encode()
    fitting, floor = ["fit", "DATA", *flags(case.model)], ("One fit", partial(lssfit.fit, frame, **case.model))

    def of_model(call: Callable[[Client, str, str], object]) -> Callable[[Client, str], Action]:
        return lambda client, dataset_id: partial(call, client, client.fit(dataset_id, case.model), dataset_id)

    def view(path: str) -> Callable[[Client, str], Action]:
        return of_model(lambda client, model_id, _: client.send(f"/v1/models/{model_id}/{path}"))

    def score(client: Client, model_id: str, dataset_id: str) -> None:
        job_id = client.job("scorings", {"model_id": model_id, "dataset_id": dataset_id, "quantiles": QUANTILES})["id"]
        client.send(f"/v1/jobs/{job_id}/scores?format=parquet")

    reading, arrow = partial(read_file, csv, ReadOptions()), lambda: pyarrow.csv.read_csv(io.BytesIO(csv))
    yield Feature("Upload", frame, lambda client, _: partial(client.upload, csv), reading, "Arrow's reader", arrow)
    commands = [*fitting, "--model", "MODEL"], ["predict", "MODEL", "DATA", "--quantiles", *map(str, QUANTILES)]
    predicting = partial(model.predict, frame, quantiles=QUANTILES)
    yield Feature("Scores and quantiles", frame, of_model(score), predicting, *floor, commands)
    yield Feature(
        "Diagnostics by `x`", frame, view("diagnostics?by=x"), partial(model.diagnostics, frame, by="x"), *floor
    )
    yield Feature(
        "A centile plot", frame, view("plots/centiles"), lambda: model.plot("centiles", frame).image("svg"), *floor
    )
    commands = ([*fitting, "--report", "MODEL"],)
    yield Feature("The report", frame, view("report"), partial(model.report, frame), *floor, commands)


def features(rows: int) -> Iterator[Feature]:
    for group in (families, flexible, studies, clinic, uses):
        yield from group(rows)
