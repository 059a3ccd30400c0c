"""The answers for a table of rows, as arrays, records or a data frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from lssfit.errors import DataError, Notice, SpecError
from lssfit.model.staging import Staging
from lssfit.numerics.arrays import Floats
from lssfit.tables.table import Table
from lssfit.tables.writing import arrow_column

if TYPE_CHECKING:
    import pandas as pd

SCALARS = ("mean", "sd", "log_density", "cdf", "z_score")


@dataclass(frozen=True)
class Asked:
    quantiles: Sequence[float] = ()
    cdf_at: Sequence[float] = ()
    extrapolate: bool = False
    confidence: float | None = None
    staging: Staging | None = None

    def __post_init__(self) -> None:
        if not all(0 < p < 1 for p in self.quantiles):
            detail = "Quantiles must lie strictly between 0 and 1: write 0.97 for the 97th centile."
            raise SpecError("invalid_quantile", detail)
        if self.confidence is not None:
            check_level(self.confidence)


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise SpecError("invalid_level", "A confidence level must lie strictly between 0 and 1: write 0.95 for 95%.")


@dataclass(frozen=True)
class Intervals:
    parameters: Floats  # (rows, parameters, 2)
    quantiles: Floats  # (rows, probabilities, 2)


@dataclass(frozen=True)
class Predictions:
    """NaN stands where a value does not exist, and in every field of a row that has an error."""

    parameter_names: list[str]
    probabilities: Floats
    thresholds: Floats
    parameters: Floats  # (rows, parameters)
    scalars: Floats  # (rows, SCALARS)
    quantiles: Floats  # (rows, probabilities)
    cdf_at: Floats  # (rows, thresholds)
    classes: list[str]  # of a multinomial response
    class_probabilities: Floats  # (rows, classes)
    posterior: Floats  # (rows, components)
    stages: dict[str, list[str | None]]  # by what they are of
    intervals: Intervals | None
    errors: dict[int, DataError]
    warnings: dict[int, list[Notice]]

    def to_frame(self, index: Any = None) -> pd.DataFrame:
        import pandas as pd  # noqa: PLC0415 - a quarter of a second that the service does not need

        names, values = self._numbers()
        return pd.DataFrame(values, columns=names, index=index).assign(**self._texts())

    def to_arrow(self, beside: Table) -> pa.Table:
        """After each row's number and its cells in `beside`. A name that is taken there gets `data_` before it."""
        names, values = self._numbers()
        answers = {name: pa.array(own, from_pandas=True) for name, own in zip(names, values.T, strict=True)}
        answers |= {name: pa.array(own, pa.string()) for name, own in self._texts().items()}
        columns = {"row": pa.array(np.arange(1, len(values) + 1))}
        for name, column in beside.columns.items():
            free = name
            while free in columns or free in answers or (free != name and free in beside.columns):
                free = f"data_{free}"
            columns[free] = arrow_column(column)
        return pa.table(columns | answers)

    def _numbers(self) -> tuple[list[str], Floats]:
        names = [*self.parameter_names, *SCALARS]
        quantile_names = [f"q{p!r}" for p in self.probabilities.tolist()]
        names += quantile_names + [f"cdf_at_{t:.15g}" for t in self.thresholds]
        names += [f"p[{name}]" for name in self.classes]
        names += [f"posterior[{k + 1}]" for k in range(self.posterior.shape[1])]
        values = np.hstack(
            [self.parameters, self.scalars, self.quantiles, self.cdf_at, self.class_probabilities, self.posterior]
        )
        if self.intervals:
            names += [f"{name}_{end}" for name in self.parameter_names + quantile_names for end in ("lower", "upper")]
            ends = np.hstack([self.intervals.parameters, self.intervals.quantiles])
            values = np.hstack([values, ends.reshape(len(ends), 2 * ends.shape[1])])
        return names, np.where(np.isfinite(values), values, np.nan)

    def _texts(self) -> dict[str, Any]:
        warnings, errors = np.full((2, len(self.scalars)), None)
        warnings[list(self.warnings)] = [" ".join(notice.message for notice in own) for own in self.warnings.values()]
        errors[list(self.errors)] = [error.detail for error in self.errors.values()]
        return {f"{name}_stage": own for name, own in self.stages.items()} | {"warnings": warnings, "error": errors}
