"""A mixture on some of its rows, for comparing starts when there are very many."""

from dataclasses import replace

import numpy as np

from lssfit.fitting.design import Predictor
from lssfit.fitting.mixture.parts import Component, Parts
from lssfit.numerics.arrays import Indices
from lssfit.numerics.blocks import Banded, Dense

_ROWS, _ROWS_FOR_A_COEFFICIENT, _FEWEST_GROUPS = 6_000, 50, 300


def subsample(parts: Parts, seed: int) -> Parts | None:
    """It has the same coefficients. None if it would save little, or if a random effect needs every row."""
    share = max(_ROWS, _ROWS_FOR_A_COEFFICIENT * parts.design.size) / parts.rows
    share = share if parts.groups is None else max(share, _FEWEST_GROUPS / parts.grouping.size)
    if share > 0.4 or any(piece.smooth and piece.transform is None for piece in parts.design.pieces):
        return None
    drawn = np.random.default_rng([seed, parts.rows]).random(parts.rows) < share
    rows = np.flatnonzero(drawn if parts.groups is None else drawn[parts.groups])
    components = {own: _component(own, rows) for own in parts.components}
    return replace(
        parts,
        components=[components[own] for own in parts.components],
        terms={name: replace(own, whole=_predictor(own.whole, rows, share)) for name, own in parts.terms.items()},
        mixing=_predictor(parts.mixing, rows, share),
        groups=None if parts.groups is None else np.unique(parts.groups[rows], return_inverse=True)[1].astype(np.int32),
    )


def _component(own: Component, rows: Indices) -> Component:
    whole = own.likelihood
    likelihood = replace(
        whole, observed=whole.observed[rows], weights=None if whole.weights is None else whole.weights[rows]
    )
    return Component(likelihood, None if own.impossible is None else own.impossible[rows])


def _predictor(own: Predictor, rows: Indices, share: float) -> Predictor:
    smooths = [
        replace(
            each, block=Banded(each.block.first[rows], each.block.values[rows], each.block.size), mass=each.mass * share
        )
        for each in own.smooths
    ]
    offset = own.offset[rows] if isinstance(own.offset, np.ndarray) else own.offset
    return Predictor(Dense(np.ascontiguousarray(own.linear.columns[:, rows])), smooths, offset, own.constant)
