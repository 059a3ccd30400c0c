"""What a chart is drawn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from lssfit.diagnostics.residuals import Residuals
from lssfit.diagnostics.splits import Split, split
from lssfit.errors import DataError, SpecError, quoted, suggestion
from lssfit.families.domains import Domain
from lssfit.formula.parser import parse_expression
from lssfit.formula.syntax import label
from lssfit.model.centile_table import MOST_CENTILES
from lssfit.model.fitted import Fitted
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Floats, Mask

MOST_PANELS = 12
MOST_RANGES = 100
_USUAL_PANELS = 4


class RowsNeededError(DataError):
    def __init__(self) -> None:
        super().__init__("rows_needed", "This needs the rows that the model was fitted to. Give them as `data`.")


def beyond_the_axis(shown: Mask) -> list[str]:
    return [] if shown.all() else [f"Rows beyond the axis: {np.count_nonzero(~shown):,}."]


@dataclass(frozen=True)
class Choices:
    by: str | None = None  # a column, or for a chart of terms, a term
    ranges: int | None = None  # into which to split a numeric `by`
    centiles: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.ranges is not None and not 2 <= self.ranges <= MOST_RANGES:
            raise SpecError("invalid_request", f"`ranges` must be from 2 to {MOST_RANGES}.")
        if len(self.centiles) > MOST_CENTILES or not all(0 < own < 100 for own in self.centiles):
            raise SpecError("invalid_quantile", f"Give up to {MOST_CENTILES} centiles, each between 0 and 100.")


@dataclass(frozen=True)
class Subject:
    model: StoredModel
    rows: Fitted | None  # None once the dataset has gone

    @property
    def fitted(self) -> Fitted:
        if self.rows is None:
            raise RowsNeededError
        return self.rows

    @cached_property
    def residuals(self) -> Residuals:
        return Residuals.of(self.fitted)

    @cached_property
    def rivals(self) -> list[Fitted]:
        fitted = self.fitted
        return [Fitted.on(own, fitted.sample) for own in self.model.rivals]

    @property
    def name(self) -> str:
        return self.model.title

    @property
    def support(self) -> Domain:
        return self.fitted.sample.response.law.support

    @property
    def locations(self) -> Floats:
        """The fitted value of each residual's row."""
        fitted = self.fitted
        return np.broadcast_to(fitted.distribution.location[:, 0], fitted.sample.rows.count)[self.residuals.rows].copy()

    @property
    def response_label(self) -> str:
        return label(parse_expression(self.model.response))

    @cached_property
    def responses(self) -> Floats:
        """One for each residual. A censored one is the value in its interval that has that residual."""
        values, censored = self.fitted.sample.recorded[self.residuals.rows].copy(), self._censored
        if censored.any():
            rows = np.arange(self.fitted.sample.rows.count)[self.residuals.rows][censored]
            p = np.clip(special.ndtr(self.residuals.values[censored]), 1e-12, 1 - 1e-12)
            values[censored] = self.fitted.distribution.take(rows).quantile(p[:, None])[:, 0]
        return values

    @property
    def response_notes(self) -> list[str]:
        count = np.count_nonzero(self._censored)
        return [f"{count:,} censored responses are drawn from the model, within their intervals."] if count else []

    @cached_property
    def _censored(self) -> Mask:
        spec, seen = self.model.spec, self.fitted.sample.observed[self.residuals.rows]
        if not spec.censoring or seen.lower is None or seen.upper is None:
            return np.zeros(seen.y.size, dtype=bool)
        return seen.upper - seen.lower > 1.001 * (spec.resolution or 0)

    def require(self, column: str) -> None:
        if column not in (columns := self.fitted.sample.rows.table.columns):
            raise SpecError(
                "unknown_column", f"The data have no column {quoted(column)}. {suggestion(column, columns)}"
            )

    def split(self, column: str, ranges: int, most_levels: int) -> Split:
        """Of the residuals."""
        self.require(column)
        return split(self.fitted.sample.rows, column, ranges, most_levels).take(self.residuals.rows)

    def panels(self, choices: Choices) -> list[tuple[str | None, Mask]]:
        """The title of each, and which of the residuals it shows."""
        if choices.by is None:
            return [(None, np.ones(self.residuals.values.size, dtype=bool))]
        if (choices.ranges or 0) > MOST_PANELS:
            raise SpecError("invalid_request", f"A chart has {MOST_PANELS} panels at most. Lower `ranges`.")
        parts = self.split(choices.by, choices.ranges or _USUAL_PANELS, MOST_PANELS)
        present = np.unique(parts.codes[parts.codes >= 0]).tolist()
        if not present:
            raise DataError("no_rows", f"{quoted(choices.by)} has no values in the rows that the model used.")
        return [(f"{choices.by}: {parts.labels[code]}", parts.codes == code) for code in present]
