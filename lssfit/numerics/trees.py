"""Binary trees as flat arrays. A left child follows its parent, and `right` is 0 at a leaf."""

from dataclasses import dataclass

import numba
import numpy as np

from lssfit.numerics.arrays import CODES, INDEX, MATRIX, OUT_CODES, OUT_VECTOR, VECTOR, Codes, Floats, kernel


@dataclass(frozen=True, eq=False)
class Nodes:
    column: Codes
    threshold: Floats  # A row goes left if its value is at most this.
    right: Codes

    def leaves(self, rows: Floats, root: int = 0) -> Codes:
        """`rows` is (rows, columns)."""
        found = np.empty(len(rows), dtype=np.int32)
        _descend(self.column, self.threshold, self.right, root, rows, found)
        return found

    def shrunken_means(self, totals: Floats, weights: Floats, shrinkage: float) -> Floats:
        """From the leaves' sums. Each node moves from its parent by less, the less weight the parent has."""
        means = np.empty(totals.size)
        _shrink(self.right, totals.copy(), weights.copy(), shrinkage, means)
        return means

    def inherited(self, at_leaves: Floats) -> Floats:
        """Each node's sum over its leaves."""
        totals = at_leaves.astype(float)
        _shrink(self.right, totals, np.ones(totals.size), 0.0, np.empty(totals.size))
        return totals


@kernel(CODES, VECTOR, CODES, INDEX, MATRIX, OUT_CODES)
def _descend(column: Codes, threshold: Floats, right: Codes, root: int, rows: Floats, out: Codes) -> None:
    for i in range(out.size):
        node = root
        while right[node]:
            node = node + 1 if rows[i, column[node]] <= threshold[node] else right[node]
        out[i] = node


@kernel(CODES, OUT_VECTOR, OUT_VECTOR, numba.float64, OUT_VECTOR)
def _shrink(right: Codes, totals: Floats, weights: Floats, shrinkage: float, out: Floats) -> None:
    for node in range(right.size - 1, -1, -1):
        if right[node]:
            totals[node] = totals[node + 1] + totals[right[node]]
            weights[node] = weights[node + 1] + weights[right[node]]
    out[:] = totals / weights
    for node in range(right.size):
        if right[node]:
            kept = weights[node] / (weights[node] + shrinkage)
            for child in (node + 1, np.intp(right[node])):
                out[child] = out[node] + kept * (totals[child] / weights[child] - totals[node] / weights[node])
