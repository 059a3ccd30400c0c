"""A mixture on some of its rows, for comparing starts when there are very many."""

from dataclasses import replace

import numpy as np

from lssfit.fitting.mixture.parts import Component, Parts
from lssfit.numerics.arrays import Indices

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
        terms={name: replace(own, whole=own.whole.take(rows)) for name, own in parts.terms.items()},
        mixing=parts.mixing.take(rows),
        groups=None if parts.groups is None else np.unique(parts.groups[rows], return_inverse=True)[1].astype(np.int32),
    )


def _component(own: Component, rows: Indices) -> Component:
    return Component(own.likelihood.take(rows), None if own.impossible is None else own.impossible[rows])
