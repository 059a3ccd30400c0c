"""Times each term and estimator in Python, with its log score on fresh rows, beside any peer that is named."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lssfit
from benchmarks.markdown import line, table
from benchmarks.timing import milliseconds

HERE = Path(__file__).parent
FRESH_ROWS = 20_000
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # More only slow the peers at these sizes.
NOISE = [f"n{k}" for k in range(45)]
WIDE = " + ".join(["a", "b", "c", "d", "e", *NOISE])
FEW = "a + b + c + d + e"


@dataclass(frozen=True)
class Flexible:
    name: str
    mean: str  # the truth, as pandas evaluates it
    mu: str
    sigma: str = "c"
    estimator: dict[str, Any] | None = None
    peer: dict[str, str] = field(default_factory=dict)

    @property
    def model(self) -> dict[str, Any]:
        formulas = {"mu": f"y ~ {self.mu}", "sigma": f"~ {self.sigma}"}
        return {"family": "NO", "formulas": formulas, "estimator": self.estimator}

    def frame(self, rows: int, seed: int = 0) -> pd.DataFrame:
        rng, names = np.random.default_rng([rows, seed]), [*"abcde", *(NOISE if self.mu == WIDE else ())]
        frame = pd.DataFrame(rng.uniform(-2, 2, (rows, len(names))), columns=names)
        frame["hour"], frame["level"] = rng.integers(0, 24, rows), rng.integers(0, 50, rows)
        frame["g"], frame["site"] = np.array([*"pqr"])[frame.level % 3], "s" + frame.level.astype(str)
        frame["y"] = frame.eval(self.mean) + np.exp(0.3 * frame.c - 0.5) * rng.normal(size=rows)
        return frame.round(4)


def mgcv(mu: str) -> dict[str, str]:
    return {"name": "mgcv", "mu": mu, "sigma": "c"}


def cases() -> Iterator[Flexible]:
    surface, linear = "sin(a * b) + a / 2", "2 * a - 1.5 * b + d + 0.3 * e"
    yield Flexible("pbm()", "tanh(3 * a)", "pbm(a)", peer={"name": "gamlss", "mu": "pbm(a)"})
    yield Flexible("pbc()", "sin(hour * 0.2618)", "pbc(hour)", peer=mgcv("s(hour, bs = 'cp', k = 20)"))
    yield Flexible("scs()", "sin(2 * a)", "scs(a)", peer=mgcv("s(a, bs = 'cr', k = 20)"))
    yield Flexible("pb(), by a number", "b * sin(2 * a)", "pb(a, by = b)", peer=mgcv("s(a, by = b, bs = 'ps', k = 23)"))
    by_factor = mgcv("g + s(a, by = g, bs = 'ps', k = 23)")
    yield Flexible("pb(), by a factor", "sin(a * (level % 3))", "pb(a, by = g)", peer=by_factor)
    yield Flexible("te()", surface, "te(a, b)", peer=mgcv("te(a, b, k = 9)"))
    slopes, effects = "random(site) + random(site, by = a)", "a + s(site, bs = 're') + s(site, a, bs = 're')"
    yield Flexible("Random slopes", "sin(level) + a * cos(3 * level)", slopes, peer=mgcv(effects))
    yield Flexible("fp()", "1 / (a + 2.5) + a**2 / 2", "fp(I(a + 2.5))", peer={"name": "gamlss", "mu": "fp(a + 2.5)"})
    yield Flexible("lo()", "sin(2 * a)", "lo(a, span = 0.4)", peer={"name": "gamlss", "mu": "lo(~a, span = 0.4)"})
    yield Flexible("pcat()", "level % 3", "pcat(site)", peer={"name": "gamlss", "mu": "pcat(site)"})
    yield Flexible("tr()", "2.0 * ((a > 0) & (b > 0.5))", "tr(a, b, d)")
    yield Flexible("nn()", "tanh(a + b) - tanh(a - 2 * b)", "nn(a, b)")
    yield Flexible("lasso, 2 × 50 columns", linear, WIDE, WIDE, {"kind": "lasso"}, {"name": "ondil"})
    boosting = {"name": "gamboostLSS", "mu": WIDE, "sigma": WIDE}
    yield Flexible("boosting, 2 × 50 columns", linear, WIDE, WIDE, {"kind": "boosting"}, boosting)
    splines = " + ".join(f"pb({name})" for name in "abcde")
    boosting = {"name": "gamboostLSS", **dict.fromkeys(("mu", "sigma"), splines.replace("pb", "bbs"))}
    yield Flexible("boosting, 2 × 5 splines", "sin(2 * a) + b", splines, splines, {"kind": "boosting"}, boosting)
    yield Flexible("robust", linear, FEW, estimator={"kind": "robust"})
    yield Flexible("anchor", linear, FEW, estimator={"kind": "anchor", "anchors": ["g"]})
    yield Flexible("forest", f"{surface} + 2.0 * (d > 0)", FEW, FEW, {"kind": "forest"}, {"name": "ngboost"})


def time_peer(case: Flexible, frames: list[pd.DataFrame], options: argparse.Namespace) -> list[object]:
    in_python = case.peer.get("name") in ("ondil", "ngboost")
    if not case.peer or not (program := options.peer_python if in_python else options.rscript):
        return []
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("training.csv", "fresh.csv")]
        for frame, file in zip(frames, files, strict=True):
            frame.to_csv(file, index=False)
        script = HERE / ("peer.py" if in_python else "peer.R")
        command = [program, script, json.dumps(case.peer), *files]
        printed = subprocess.check_output(command, stderr=subprocess.DEVNULL, env=os.environ | ONE_THREAD)
    seconds, score = map(float, printed.split()[-2:])
    return [case.peer["name"], 1000 * seconds, f"{score:.4f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", help="of an R with jsonlite, mgcv, gamlss and gamboostLSS")
    parser.add_argument("--peer-python", help="with ondil and ngboost")
    parser.add_argument("--rows", type=int, default=2_000)
    parser.add_argument("-k", nargs="+", default=[""], help="only the cases with one of these in their name")
    options = parser.parse_args()
    table("Term or estimator", "ms", "Log score", "Peer", "ms", "Log score", "× the peer")
    for case in (own for own in cases() if any(word in own.name for word in options.k)):
        frames = [case.frame(options.rows), case.frame(FRESH_ROWS, 1)]
        score = -lssfit.fit(frames[0], **case.model).predict(frames[1], extrapolate=True)["log_density"].mean()
        took, peer = milliseconds(partial(lssfit.fit, frames[0], **case.model)), time_peer(case, frames, options)
        line(case.name, took, f"{score:.4f}", *([*peer, f"{peer[1] / took:.1f}"] if peer else [""] * 4))
