"""For each family: a fit's time for each row, and that of a quantile and of a cdf where every row has its own mu."""

import time
from functools import partial

import numpy as np
import pandas as pd

import lssfit
from benchmarks.markdown import line, table
from lssfit.families import FAMILIES
from lssfit.families.family import Family
from lssfit.model.member import uniform_draws
from tests.engine.laws import POINTS

ROWS = 10_000


def microseconds_a_row(action: partial[object]) -> float:
    times = []
    for _ in range(2):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return 1e6 * min(times) / ROWS


def timings(family: Family) -> list[float]:
    x, law = np.linspace(-0.2, 0.2, ROWS), family.law
    theta = [np.full((ROWS, 1), float(value)) for value in POINTS[family.name][0]]
    k, (name, parameter) = next((k, own) for k, own in enumerate(family.parameters.items()) if own[1].estimated)
    theta[k] = parameter.link.inverse(parameter.link.apply(theta[k]) + x[:, None])
    y = law.quantile(uniform_draws(ROWS, 0)[:, None], *theta)
    frame = pd.DataFrame({"x": x, "y": y[:, 0], "n": theta[-1][:, 0]})
    fixed = {key: own[0, 0] for (key, p), own in zip(family.parameters.items(), theta, strict=False) if not p.estimated}
    model = {"formulas": {"mu": "y ~ 1"} | {name: "y ~ x"}, "fixed": fixed, "trials": "n" if law.has_trials else None}
    actions = (
        partial(lssfit.fit, frame, family=family.name, **model),
        partial(law.quantile, np.array([[0.9]]), *theta),
        partial(law.tails_anywhere, y, *theta),
        partial(law.moments, *theta),
    )
    return [microseconds_a_row(action) for action in actions]


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        times = {name: timings(family) for name, family in FAMILIES.items() if not family.same_as}
    table("Family", "Fit, µs a row", "Quantile, µs", "Cdf, µs", "Moments, µs")
    for name, own in times.items():
        line(name, *own)
    table("µs a row", "Median family", "90th centile", "The slowest three")
    for step, column in zip(("Fit", "Quantile", "Cdf", "Moments"), np.array(list(times.values())).T, strict=True):
        slowest = ", ".join(f"{list(times)[k]} {column[k]:.0f}" for k in np.argsort(-column)[:3])
        line(step, *np.quantile(column, [0.5, 0.9]), slowest)
