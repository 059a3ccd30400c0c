"""What the lasso and boosting choose among, and what they return."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lssfit.fitting.design import Design, Predictor
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximise import maximise
from lssfit.fitting.problem import OneFamily
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.blocks import Dense


@dataclass(frozen=True, eq=False)
class Terms:
    """One predictor's columns, in groups. The first is the intercept; the others are centred.

    Within a group they are orthogonal, with a weighted mean square of 1.
    """

    columns: Floats  # (size, rows)
    sizes: Indices  # of the groups
    kept: Floats  # for each column, the share of its least-squares fit that a smoother keeps
    offset: Floats | float

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    def by_group(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)


@dataclass(frozen=True)
class Chosen:
    coefficients: list[Floats]  # for each predictor
    at: float
    path: list[tuple[float, float]]
    iterations: int


def intercepts(likelihood: Likelihood, offsets: Sequence[Floats | float]) -> Floats:
    """Of the model with nothing else."""
    ones = Dense(np.ones((1, rows := likelihood.observed.y.size)))
    design = Design([Predictor(ones, [], own, not np.ndim(own)) for own in offsets], rows)
    maximum = maximise(OneFamily(design=design, likelihood=likelihood))
    # A shape at its limit has no slope left to come back by, once the terms have explained what drove it there.
    return maximum.start if maximum.is_stuck else maximum.theta


def row_weights(likelihood: Likelihood) -> Floats:
    return np.ones(likelihood.observed.y.size) if likelihood.weights is None else likelihood.weights


def held_out(rows: int, folds: int, seed: int) -> np.ndarray:
    """(folds, rows)"""
    return np.random.default_rng(seed).permutation(rows) % folds == np.arange(min(folds, rows))[:, None]
