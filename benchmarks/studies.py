"""Times selection and validation, each beside one fit."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import lssfit
from benchmarks.analyses import Case, time_analyses
from benchmarks.samples import fits


def cases() -> Iterator[Case]:
    rng, names = np.random.default_rng(0), [f"x{k}" for k in range(8)]
    terms = " + ".join(names)
    for rows in (2_000, 100_000):
        frame = pd.DataFrame(rng.normal(size=(rows, len(names))), columns=names).round(4)
        shape = np.exp(3 + 0.3 * frame.x1)
        frame["y"] = (rng.gamma(shape, np.exp(0.2 * frame.x0 + 0.1 * frame.x1 * frame.x2) / shape) + 0.01).round(4)
        floor = partial(lssfit.fit, frame, family="GA", formulas={"mu": f"y ~ {terms}", "sigma": f"~ {terms}"})
        request = {"family": "GA", "formulas": {"mu": "y ~ 1"}, "scope": {"mu": f"~ {terms}", "sigma": f"~ {terms}"}}
        yield Case(
            "Stepwise, 16 terms", "selections", partial(lssfit.select, cores=2), frame, request, "Full fit", floor
        )
    validate = partial(lssfit.validate, cores=2)
    for case in (own for own in fits() if len(own.frame) <= 500_000):
        request, floor = (
            {"candidates": [{"name": "a", "model": case.model}]},
            partial(lssfit.fit, case.frame, **case.model),
        )
        yield Case(f"Ten folds: {case.name}", "validations", validate, case.frame, request, "One fit", floor)


if __name__ == "__main__":
    time_analyses(cases())
