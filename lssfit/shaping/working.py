"""What a term's form is chosen from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lssfit.errors import DataError, quoted
from lssfit.formula.codings import Factor, Linear, Ranged, learn_input
from lssfit.formula.rows import Rows
from lssfit.formula.shapes import input_columns
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Working:
    target: Floats  # what the term should be, for each row
    weights: Floats  # in units of information, so that a weighted sum of squares is a deviance
    others: Floats  # the predictor's other unpenalised columns, which will be refitted beside the term
    size: float  # of the sample
    seed: int

    @property
    def penalty(self) -> float:
        """BIC's."""
        return math.log(self.size)

    def unexplained(self, columns: Floats) -> Floats:
        """What is left of each column after `others`, times the root of the weights."""
        columns = columns * np.sqrt(self.weights)
        return columns - (columns @ self._basis) @ self._basis.T

    @cached_property
    def _basis(self) -> Floats:
        return np.linalg.qr((self.others * np.sqrt(self.weights)).T).Q


@dataclass(frozen=True, eq=False)
class Inputs:
    label: str
    codings: list[Linear | Factor]
    ranges: list[Ranged]
    rows: Rows

    @classmethod
    def of(cls, label: str, variables: Sequence[Variable], rows: Rows) -> Inputs:
        codings, ranges = [learn_input(own, rows) for own in variables], []
        for own in (own for own in codings if isinstance(own, Linear)):
            if not np.ptp(x := rows.numbers(own.expression)):
                detail = f"In {quoted(label)}, {quoted(own.label)} has the same value in every row used. Remove it."
                raise DataError("redundant_term", detail)
            ranges.append(Ranged(label=label, expression=own.expression, lowest=x.min(), highest=x.max()))
        return cls(label, codings, ranges, rows)

    @cached_property
    def columns(self) -> Floats:
        return input_columns(self.codings, self.rows)

    @property
    def fields(self) -> dict[str, Any]:
        """Those that every `Shape` has, but for its df."""
        first = self.codings[0].expression
        return {"label": self.label, "expression": first, "inputs": self.codings, "ranges": self.ranges}
