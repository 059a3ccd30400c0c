"""Times mixtures, peak bone density and automatic charts."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import lssfit
from benchmarks.analyses import Case, time_analyses
from benchmarks.samples import curves


def cases() -> Iterator[Case]:
    rng, single = np.random.default_rng(0), {"family": "GA", "formulas": {"mu": "y ~ x"}}
    for rows in (1_000, 1_000_000):
        person, x = np.arange(rows) // 10, rng.uniform(20, 80, rows)
        y = rng.gamma(20, np.exp(x / 99 + 0.6 * (person % 3 == 0)))
        frame = pd.DataFrame({"person": person, "x": x, "y": y}).round(4)
        for name, more in (("by row", {}), ("by person", {"group": "person"})):
            request, floor = single | {"mixture": {"components": 2, **more}}, partial(lssfit.fit, frame, **single)
            yield Case(f"Two gammas, {name}", "fits", lssfit.fit, frame, request, "One gamma", floor)
    for rows in (1_000, 1_000_000):
        age = rng.uniform(18, 80, rows)
        frame = pd.DataFrame({"age": age, "bmd": rng.normal(1 - 1e-4 * (age - 35) ** 2, 0.1)}).round(4)
        for name, more in (
            ("Gumbel, exact", {}),
            ("Gumbel, 10⁶ resamples", {"resamples": 10**6}),
            ("Polynomial peak", {"age": "age"}),
            ("Smooth peak", {"age": "age", "reference": "smooth"}),
        ):
            floor = partial(np.sort, frame.bmd.to_numpy())
            yield Case(name, "peak-bmd", lssfit.peak_bmd, frame, {"column": "bmd", **more}, "A sort", floor)
    chart, request = partial(lssfit.centile_charts, cores=2), {"response": "y", "age": "x"}
    for case in (curves(7_000), curves(100_000)):
        floor = partial(lssfit.fit, case.frame, **case.model)
        yield Case("An automatic chart", "centile-charts", chart, case.frame, request, "One BCTo fit", floor)


if __name__ == "__main__":
    time_analyses(cases())
