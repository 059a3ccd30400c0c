"""A model's centiles along one covariate, as a table."""

import csv
import io
import math
from typing import Annotated, Self

import numpy as np
from pydantic import ConfigDict, Field, FiniteFloat, model_validator

from lssfit.errors import DataError, Notice, Plain, SpecError, listed, quoted, suggestion
from lssfit.families import find_family
from lssfit.families.box_cox import BoxCox
from lssfit.formula.syntax import Name
from lssfit.model.predict import Scorer
from lssfit.model.predictions import Asked, Predictions
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Floats
from lssfit.progress import Report, unreported
from lssfit.tables.records import rows_to_score
from lssfit.tables.table import number_label

USUAL_CENTILES = (3.0, 10.0, 25.0, 50.0, 75.0, 90.0, 97.0)
MOST_CENTILES, MOST_POINTS = 15, 10_000
Centiles = Annotated[list[Annotated[float, Field(gt=0, lt=100)]], Field(min_length=1, max_length=MOST_CENTILES)]
_USUAL_POINTS = 40
_LMS = {"L": "nu", "M": "mu", "S": "sigma", "tau": "tau"}


class TableSpec(Plain):
    model_config = ConfigDict(strict=True)

    along: str | None = None
    """A numeric covariate. Left out, the first that is not `given`."""

    given: dict[str, str | bool | FiniteFloat] = Field(default_factory=dict)
    """A value for each of the other covariates. A level of random() may be left out, for the population."""

    at: list[FiniteFloat] | None = Field(default=None, min_length=1, max_length=MOST_POINTS // 4)
    step: FiniteFloat | None = Field(default=None, gt=0)
    """In place of `at`: every multiple of this within the data's range. Left out, one that gives up to 40 rows."""

    centiles: Centiles = Field(default_factory=lambda: list(USUAL_CENTILES))
    """Percentages."""

    reference_interval: float | None = Field(default=None, gt=0, lt=1)
    """A share such as 0.95. Adds the two centiles that hold it, with confidence limits."""

    confidence: float | None = Field(default=None, gt=0, lt=1)
    """The level of each centile's limits. Left out: none, or 0.9 with `reference_interval`."""

    extrapolate: bool = False

    @model_validator(mode="after")
    def _one_grid(self) -> Self:
        if self.at and self.step:
            raise ValueError("give `at` or `step`, not both")
        if max(self.centiles) < 1:
            raise ValueError("`centiles` are percentages: write 97, not 0.97")
        return self


class CentileTable(Plain):
    columns: list[str]
    """The covariate; L, M, S and any tau for a Box-Cox family; centiles as P3; and any limits as P3_lower."""

    rows: list[list[float | None]]
    warnings: list[Notice]

    def to_csv(self) -> str:
        file, first = io.StringIO(), self.columns[0]
        # A spreadsheet would take these for the start of a formula.
        header = [f"'{first}" if first.startswith(("=", "+", "-", "@", "\t", "\r")) else first, *self.columns[1:]]
        csv.writer(file).writerows([header, *self.rows])
        return file.getvalue()


def centile_table(scorer: Scorer, spec: TableSpec, report: Report = unreported) -> CentileTable:
    model = scorer.model
    along = _along(scorer, spec)
    grid = spec.at or _grid(model, along, spec.step)
    centiles = [(f"P{number_label(float(own))}", own / 100) for own in sorted(set(spec.centiles))]
    if share := spec.reference_interval:
        centiles += [("reference_low", (1 - share) / 2), ("reference_high", (1 + share) / 2)]
    asked = Asked([p for _, p in centiles], (), spec.extrapolate, spec.confidence or (share and 0.9))
    scored = scorer.score(rows_to_score([spec.given | {along: x} for x in grid], scorer.columns), asked, report=report)
    if scored.errors:
        row, error = min(scored.errors.items())
        raise DataError(error.code, f"The table's row for {along} = {grid[row]:.10g} {error.detail.split(' ', 2)[2]}")
    warnings = list(dict.fromkeys(own for each in scored.warnings.values() for own in each if own.code != "no_moment"))
    columns = [(along, np.array(grid)), *_lms(model, scored, warnings)]
    for k, (name, _) in enumerate(centiles):
        columns.append((name, scored.quantiles[:, k]))
        if scored.intervals:
            columns += zip((f"{name}_lower", f"{name}_upper"), scored.intervals.quantiles[:, k].T, strict=True)
    if any(name == along for name, _ in columns[1:]):
        columns[0] = f"{along} (covariate)", columns[0][1]
    values = np.transpose([own for _, own in columns])
    rows = np.where(np.isfinite(values), values, np.array(None)).tolist()
    return CentileTable(columns=[name for name, _ in columns], rows=rows, warnings=warnings)


def _along(scorer: Scorer, spec: TableSpec) -> str:
    model = scorer.model
    for name in (name for name in spec.given if name not in scorer.columns):
        raise SpecError(
            "unknown_column", f"The model has no covariate {quoted(name)}. {suggestion(name, scorer.columns)}"
        )
    if model.is_multinomial or not (possible := [own for own in model.numeric_covariates if own not in spec.given]):
        raise SpecError(
            "unknown_column", "A centile table needs an ordered response, and a numeric covariate that is not `given`."
        )
    if (along := possible[0] if spec.along is None else spec.along) not in possible:
        detail = f"`along` must be a numeric covariate that is not `given`, and not {quoted(along)}."
        raise SpecError("unknown_column", f"{detail} {suggestion(along, possible)}")
    needed = [*model.fixed_covariates, *([] if model.spec.trials is None else [model.spec.trials])]
    if absent := [quoted(name) for name in needed if name not in (along, *spec.given)]:
        raise SpecError(
            "missing_value", f"The centiles also depend on {listed(absent)}. Give a value for each in `given`."
        )
    return along


def _grid(model: StoredModel, along: str, step: float | None) -> list[float]:
    extent = model.checked.extents[Name(along).text]
    low, high = extent.lowest or 0, extent.highest or 0
    if not step:
        power = 10.0 ** math.floor(math.log10((high - low) / _USUAL_POINTS or 1))
        step = next(own * power for own in (1, 2, 5, 10, 20) if high - low < _USUAL_POINTS * own * power)
    if not (high - low) / step < MOST_POINTS:
        raise SpecError("too_many_rows", f"That `step` gives more than {MOST_POINTS:,} rows, the limit.")
    # An end that the data all but reach, such as 18 for 17.99, belongs in the table.
    margin = min(step / 10, (high - low) / 1000)
    multiples = range(
        math.ceil((low - margin * (low > margin or low < 0)) / step - 1e-9), math.floor((high + margin) / step) + 1
    )
    if not multiples:
        raise SpecError(
            "no_rows", f"No multiple of `step` lies within the range of {quoted(along)}, {low:g} to {high:g}."
        )
    return [float(f"{k * step:.15g}") for k in multiples]


def _lms(model: StoredModel, scored: Predictions, warnings: list[Notice]) -> list[tuple[str, Floats]]:
    """Only where they give the centiles."""
    plain = not (
        model.spec.mixture or model.spec.truncation or any(own.code == "population_prediction" for own in warnings)
    )
    if not (plain and isinstance(find_family(model.spec.family).law, BoxCox)):
        return []
    by_name = dict(zip(scored.parameter_names, scored.parameters.T, strict=True))
    return [(column, by_name[name]) for column, name in _LMS.items() if name in by_name]
