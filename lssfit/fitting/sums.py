"""Sums over the rows, in a design's coordinates."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from lssfit.fitting.design import Design, Piece
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.blocks import Banded, Dense, add_cross
from lssfit.numerics.curvature import Curvature
from lssfit.numerics.jets import Jet


class Sums:
    """The gradient and the curvature, gathered from the rows' derivatives with respect to the predictors."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._gradient = np.zeros(design.pieces[-1].raw.stop)
        # Each pair of blocks is summed once, on whichever side of the diagonal suits the kernels.
        self._strip = np.zeros((self._gradient.size, design.core[-1].raw.stop))
        effects = len(design.effects)
        self._groups = np.zeros((effects, effects, design.effects[0].block.size if effects else 0))
        self.row_information = np.zeros(len(design.predictors))
        """For each predictor, the mean size of a row's curvature. It carries the units."""

    def add(self, rows: slice, jet: Jet, bends: Mapping[int, Number] | None = None) -> None:
        """`bends` stand in for the jet's own second partials in `row_information`."""
        pieces, count = self._design.by_predictor, rows.stop - rows.start
        for k in range(len(pieces)):
            own = per_row(jet.second.get((k, k), 0.0) if bends is None else bends.get(k, 0.0), count)
            self.row_information[k] += np.abs(own).sum() / self._design.rows
        for k, partial in jet.first.items():
            weights = per_row(partial, count)
            for piece in pieces[k]:
                piece.block.project(weights, rows.start, self._gradient[piece.raw])
        for (j, k), partial in jet.second.items():
            weights, halved = per_row(partial, count), j == k or (j, k) in self._design.twins
            for position, a in enumerate(pieces[j]):
                for b in pieces[k][position if halved else 0 :]:
                    self._add_pair(a, b, weights, rows.start)

    def __iadd__(self, other: Sums) -> Sums:
        self._gradient += other._gradient
        self._strip += other._strip
        self._groups += other._groups
        self.row_information += other.row_information
        return self

    def _add_pair(self, a: Piece, b: Piece, weights: Floats, start: int) -> None:
        if a.effect is not None and b.effect is not None:
            assert isinstance(b.block, Banded)
            multiples = b.block.values[start : start + weights.size, 0]
            a.block.project(weights * multiples, start, self._groups[a.effect, b.effect])
            return
        if b.effect is not None or (
            isinstance(a.block, Dense) and (isinstance(b.block, Banded) or b.block.size < a.block.size)
        ):
            a, b = b, a
        add_cross(a.block, b.block, weights, start, self._strip, a.raw.start, b.raw.start)

    def gradient(self) -> Floats:
        return in_own_coordinates(self._gradient, self._design.pieces)

    def curvature(self) -> Curvature:
        """Minus the Hessian."""
        core_pieces, size = self._design.core, self._strip.shape[1]
        core = self._strip[:size] + self._strip[:size].T
        for piece in core_pieces:
            core[piece.raw, piece.raw] *= 0.5
        for j, k in self._design.twins:
            for (a, c), (b, d) in combinations(
                zip(*(self._design.by_predictor[own] for own in (j, k)), strict=True), 2
            ):
                core[c.raw, b.raw] = core[a.raw, d.raw]
                core[b.raw, c.raw] = core[a.raw, d.raw].T
        core = in_own_coordinates(in_own_coordinates(core, core_pieces).T, core_pieces)
        if not self._design.effects:
            return Curvature(-core, np.empty((0, 0, len(core))), self._groups)
        groups = self._groups + self._groups.transpose(1, 0, 2)
        groups[range(len(groups)), range(len(groups))] *= 0.5
        border = in_own_coordinates(self._strip[size:], core_pieces).reshape(*groups.shape[1:], len(core))
        return Curvature(-core, -border, -groups)


def in_own_coordinates(raw: Floats, pieces: list[Piece]) -> Floats:
    if all(own.transform is None for own in pieces):
        return raw
    parts = [raw[..., p.raw] if p.transform is None else raw[..., p.raw] @ p.transform for p in pieces]
    return np.concatenate(parts, axis=-1)


def per_row(partial: Number, count: int) -> Floats:
    return partial if isinstance(partial, np.ndarray) and partial.shape == (count,) else np.full(count, partial)
