"""Small simulated studies, and a fit that warms a process up. No real person is in any of them.

growth.csv has 2,000 children, drawn from a BCT distribution whose median dips in early childhood and whose spread and
skewness grow with age. liver.csv has ten log-normal readings of shear-wave speed for each of 80 patients, of whom about
30% are in a hidden class whose speeds are half as high again. bone.csv has the densities of 1,200 adults,
which peak at 30 years, at 0.98 g/cm² in women and 1.09 in men, with an sd of 0.11. students.csv has three scores
for each of 400 students, which depend on their clicks, their prior education and lateness, and not on age or device.
"""

import json
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np

from lssfit.diagnostics.checking import fit_and_check
from lssfit.model.plan import plan
from lssfit.model.spec import ModelSpec
from lssfit.tables.table import Numeric, Table

if TYPE_CHECKING:
    import pandas as pd


def growth() -> pd.DataFrame:
    """Columns `age` (years), `sex` and `bmi`."""
    return _table("growth.csv")


def bone() -> pd.DataFrame:
    """Columns `age` (years), `sex` and `bmd` (g/cm²)."""
    return _table("bone.csv")


def students() -> pd.DataFrame:
    """Columns `student`, `age`, `prior`, `device`, `clicks`, `late` and `score` (0 to 100)."""
    return _table("students.csv")


def liver() -> pd.DataFrame:
    """Columns `patient`, `age` (years), `depth` (cm) and `speed` (m/s)."""
    return _table("liver.csv")


def liver_scenarios() -> dict[str, Any]:
    """The arguments of `simulate` for 13 mixtures of two BCPEo distributions."""
    return json.loads((resources.files(__package__) / "liver_scenarios.json").read_bytes())


def _table(name: str) -> pd.DataFrame:
    import pandas as pd  # noqa: PLC0415 - compute processes import this module, and do not need pandas

    with (resources.files(__package__) / name).open("rb") as file:
        return pd.read_csv(file)


def warm_up() -> None:
    """Takes the first fit's one-off costs."""
    x = np.linspace(0, 1, 100)
    table = Table(x.size, {"x": Numeric(x), "y": Numeric(np.exp(x + 0.1 * np.sin(997 * x**2)))})
    fit_and_check(plan(ModelSpec(family="GA", formulas={"mu": "y ~ pb(x)"}), table.types), table).model_dump_json()
