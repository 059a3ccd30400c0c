"""The information that is lost by not knowing each group's component."""

from collections.abc import Sequence

import numpy as np

from lssfit.fitting.mixture.parts import Parts
from lssfit.fitting.sums import in_own_coordinates, per_row
from lssfit.numerics.arrays import Floats
from lssfit.numerics.blocks import add_cross
from lssfit.numerics.curvature import Curvature
from lssfit.numerics.jets import Jet


class GroupScores:
    """Each group's gradient under each component. A group lies within one level of the eliminated effects."""

    def __init__(self, parts: Parts) -> None:
        self._design, self._grouping = parts.design, parts.grouping
        self._core = np.zeros((parts.count, self._grouping.size, self._design.core[-1].raw.stop))
        self._effects = np.zeros((parts.count, len(self._design.effects), self._grouping.size))

    def add(self, rows: slice, jets: Sequence[Jet]) -> None:
        for core, effects, jet in zip(self._core, self._effects, jets, strict=True):
            for v, partial in jet.first.items():
                weights = per_row(partial, rows.stop - rows.start)
                for piece in self._design.by_predictor[v]:
                    if piece.effect is None:
                        add_cross(self._grouping, piece.block, weights, rows.start, core, 0, piece.raw.start)
                    else:
                        self._grouping.project(weights, rows.start, effects[piece.effect])

    def covariance(self, posterior: Floats) -> Curvature:
        """`posterior` is by row."""
        design, groups = self._design, self._grouping
        some_row = np.empty(groups.size, dtype=np.intp)
        some_row[groups.first] = np.arange(design.rows)
        shares = posterior[:, some_row]
        core, effects = (
            np.sqrt(shares)[..., None] * (own - (shares[..., None] * own).sum(axis=0))
            for own in (in_own_coordinates(self._core, design.core), self._effects.transpose(0, 2, 1))
        )
        count, levels = len(design.effects), design.effects[0].block.size if design.effects else 0
        border, within = np.zeros((levels, count, core.shape[2])), np.zeros((levels, count, count))
        if design.effects and (smooth := design.effects[0].smooth):
            level = smooth.block.first[some_row]
            np.add.at(border, level, np.einsum("kge,kgp->gep", effects, core))
            np.add.at(within, level, np.einsum("kge,kgf->gef", effects, effects))
        flat = core.reshape(-1, core.shape[2])
        return Curvature(flat.T @ flat, border.transpose(1, 0, 2), within.transpose(1, 2, 0))
