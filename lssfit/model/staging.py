"""Stages from a measurement, and from a mixture's posterior. Every cut-off is the user's."""

from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import ConfigDict, Field, FiniteFloat, model_validator

from lssfit.errors import Plain, SpecError
from lssfit.formula.rows import Rows
from lssfit.formula.syntax import Name, Node, column_names
from lssfit.numerics.arrays import Floats, Indices

MOST_STAGES = 20


class Stages(Plain):
    model_config = ConfigDict(strict=True)

    cutoffs: list[FiniteFloat] = Field(min_length=1, max_length=MOST_STAGES - 1)
    """In rising order. A value at a cut-off is in the stage above it."""

    labels: list[Annotated[str, Field(min_length=1, max_length=100)]] = Field(max_length=MOST_STAGES)
    """One more than the cut-offs, from the lowest stage up."""

    @model_validator(mode="after")
    def _match(self) -> Self:
        if any(lower >= upper for lower, upper in pairwise(self.cutoffs)):
            raise ValueError("`cutoffs` must rise")
        if not len(set(self.labels)) == len(self.labels) == len(self.cutoffs) + 1:
            raise ValueError(f"give {len(self.cutoffs) + 1} different `labels`, one more than the cut-offs")
        return self

    def of(self, values: Floats) -> Indices:
        """−1 for NaN."""
        return np.where(np.isnan(values), -1, np.searchsorted(self.cutoffs, values, side="right"))

    def labels_of(self, values: Floats) -> list[str | None]:
        return np.array([*self.labels, None], dtype=object)[self.of(values)].tolist()


class Staging(Plain):
    model_config = ConfigDict(strict=True)

    measurement: Stages | None = None
    """Of the response's column, before any transformation."""

    posterior: Stages
    """Cut-offs are probabilities, between 0 and 1."""

    component: int | None = Field(default=None, ge=1)
    """Whose posterior, counted from 1. Left out, that of the last, which has the highest median."""

    @model_validator(mode="after")
    def _probabilities(self) -> Self:
        if not all(0 < own < 1 for own in self.posterior.cutoffs):
            raise ValueError("the cut-offs of `posterior` must lie between 0 and 1: write 0.9 for 90%")
        return self

    def position(self, components: int) -> int:
        """`components` is 0 for a model that is no mixture."""
        if not components:
            raise SpecError("not_a_mixture", "Staging needs a posterior, and this model is not a mixture.")
        if (self.component or 1) > components:
            raise SpecError("invalid_request", f"`component` is {self.component}, and the model has {components}.")
        return (self.component or components) - 1


def measured(response: Node) -> Node:
    columns = column_names(response)
    return Name(columns[0]) if len(columns) == 1 else response


def measurements(response: Node, rows: Rows) -> Floats:
    return rows.numbers(measured(response).text, required=False)
