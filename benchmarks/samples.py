"""Simulated tables for the benchmarks, from a fixed seed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

QUANTILES = [0.03, 0.5, 0.97]
SMOOTH = {"mu": "y ~ pb(x)", "sigma": "~ pb(x)", "nu": "~ pb(x)", "tau": "~ pb(x)"}


@dataclass(frozen=True)
class Case:
    name: str
    frame: pd.DataFrame
    model: dict[str, Any]


def curves(rows: int) -> Case:
    rng = np.random.default_rng(rows)
    x = rng.uniform(20, 80, rows)
    y = np.exp(3 + 0.3 * np.sin(x / 12) + (0.05 + x / 800) * rng.standard_t(8, rows))
    return Case("BCTo, four smooths", pd.DataFrame({"x": x, "y": y}).round(4), {"family": "BCTo", "formulas": SMOOTH})


def patients(levels: int) -> Case:
    rng = np.random.default_rng(levels)
    person, x = np.repeat(np.arange(levels), 10), rng.uniform(20, 80, 10 * levels)
    mean, shape = np.exp(x / 50 + rng.normal(0, 0.4, levels)[person]), np.exp(rng.normal(3, 0.5, levels))[person]
    frame = pd.DataFrame({"person": person, "x": x, "y": rng.gamma(shape, mean / shape)}).round(4)
    formulas = {"mu": "y ~ x + random(person)", "sigma": "~ random(person)"}
    return Case("GA, a level for every ten rows on mu and sigma", frame, {"family": "GA", "formulas": formulas})


def counts(rows: int) -> Case:
    rng = np.random.default_rng(rows)
    x, course = rng.uniform(20, 80, rows), rng.integers(0, 30, rows)
    y = rng.poisson(rng.gamma(2, np.exp(x / 40 + course / 30) / 2))
    frame = pd.DataFrame({"x": x.round(4), "course": np.char.add("c", course.astype(str)), "y": y})
    return Case("NBI, a smooth and 30 levels", frame, {"family": "NBI", "formulas": {"mu": "y ~ pb(x) + course"}})
