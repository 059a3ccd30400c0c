"""The answers for a table of rows, as arrays, records or a data frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lssfit.errors import DataError, Notice
from lssfit.numerics.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

SCALARS = ("mean", "sd", "log_density", "cdf", "z_score")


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
    errors: dict[int, DataError]
    warnings: dict[int, list[Notice]]

    def to_frame(self, index: Any = None) -> pd.DataFrame:
        import pandas as pd  # noqa: PLC0415 - a quarter of a second that the service does not need

        names = [*self.parameter_names, *SCALARS]
        names += [f"q{p!r}" for p in self.probabilities.tolist()] + [f"cdf_at_{t:.15g}" for t in self.thresholds]
        names += [f"p[{name}]" for name in self.classes]
        values = np.hstack([self.parameters, self.scalars, self.quantiles, self.cdf_at, self.class_probabilities])
        frame = pd.DataFrame(np.where(np.isfinite(values), values, np.nan), columns=names, index=index)
        warnings, errors = np.full((2, len(frame)), None)
        warnings[list(self.warnings)] = [" ".join(notice.message for notice in own) for own in self.warnings.values()]
        errors[list(self.errors)] = [error.detail for error in self.errors.values()]
        return frame.assign(warnings=warnings, error=errors)
