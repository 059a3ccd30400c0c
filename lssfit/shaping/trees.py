"""Regression trees, grown by scikit-learn and kept as arrays: one pruned tree for tr(), and those of a forest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lssfit.formula.shapes import Leaves
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Floats, Indices, sums_by
from lssfit.numerics.trees import Nodes
from lssfit.shaping.working import Inputs, Working

_LEAST_LEAF, _MOST_LEAVES, _DEEPEST = 20, 100, 8
_DF_OF_A_SPLIT = 2  # For the search of its column and place, besides its coefficient.


@dataclass(frozen=True, eq=False)
class Grower:
    """scikit-learn works in single precision, so it is given ranks, which suffer from no origin or unit."""

    ranks: NDArray[np.float32]  # (rows, columns)
    cuts: list[Floats]  # for each column, between each value and the next

    @classmethod
    def of(cls, columns: Floats) -> Grower:
        found = [np.unique(own, return_inverse=True) for own in columns]
        cuts = [_between(own[:-1], own[1:]) for own, _ in found]
        return cls(np.array([ranks for _, ranks in found], dtype=np.float32).T, cuts)

    def grow(self, rows: Indices | slice, target: Floats, weights: Floats, **options: Any) -> Nodes:
        """`ccp_alpha` is in units of the weighted sum of squares."""
        import sklearn  # noqa: PLC0415 - it takes a second to load
        from sklearn.tree import DecisionTreeRegressor  # noqa: PLC0415

        target, weights, unit = target[rows], weights[rows], float(target[rows].std()) or 1
        options["ccp_alpha"] = options.get("ccp_alpha", 0) / (weights.sum() * unit**2)
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            ranks, scaled = np.asfortranarray(self.ranks[rows]), (target - target.mean()) / unit
            tree = (
                DecisionTreeRegressor(**options).fit(ranks, scaled, weights / weights.mean(), check_input=False).tree_
            )
        column, threshold = np.maximum(tree.feature, 0).astype(np.int32), np.zeros(tree.node_count)
        for k in np.unique(tree.feature[tree.feature >= 0]).tolist():
            threshold[tree.feature == k] = self.cuts[k][tree.threshold[tree.feature == k].astype(np.intp)]
        return Nodes(column, threshold, np.maximum(tree.children_right, 0).astype(np.int32))


def pruned_tree(variable: Variable, inputs: Inputs, working: Working) -> Leaves:
    nodes = Grower.of(inputs.columns).grow(
        slice(None),
        working.target,
        working.weights,
        min_samples_leaf=max(_LEAST_LEAF, working.target.size // _MOST_LEAVES),
        max_depth=_DEEPEST,
        ccp_alpha=(1 + _DF_OF_A_SPLIT) * working.penalty,
        random_state=0,
    )
    _refine(nodes, np.ascontiguousarray(inputs.columns.T), working)
    return Leaves(
        **inputs.fields,
        df=_DF_OF_A_SPLIT * int(np.count_nonzero(nodes.right)),
        roots=[0],
        column=nodes.column.tolist(),
        value=nodes.threshold.tolist(),
        right=nodes.right.tolist(),
    )


def _refine(nodes: Nodes, rows: Floats, working: Working) -> None:
    """A split was placed when all below it was noise. Each moves to where its two subtrees fit the rows best."""
    target, weights, size, leaves = working.target, working.weights, nodes.right.size, nodes.leaves(rows)
    means = sums_by(leaves, weights * target, size) / np.maximum(sums_by(leaves, weights, size), 1e-300)
    waiting = [(0, np.arange(target.size))]
    while waiting:
        node, own = waiting.pop()
        if not (right := int(nodes.right[node])):
            continue
        own = own[rows[own, nodes.column[node]].argsort(kind="stable")]
        x, sides = rows[own, nodes.column[node]], [nodes.leaves(rows[own], root) for root in (node + 1, right)]
        costs = np.cumsum(weights[own] * ((target[own] - means[sides[0]]) ** 2 - (target[own] - means[sides[1]]) ** 2))
        if (cuts := np.flatnonzero(x[:-1] < x[1:])).size:
            lefts = cuts[costs[cuts].argmin()] + 1
            moved = leaves.copy()
            moved[own] = np.append(sides[0][:lefts], sides[1][lefts:])
            if np.bincount(moved, minlength=size)[nodes.right == 0].min() >= _LEAST_LEAF:
                leaves, nodes.threshold[node] = moved, _between(x[lefts - 1], x[lefts])
        waiting += [(node + 1, own[x <= nodes.threshold[node]]), (right, own[x > nodes.threshold[node]])]


def _between(lower: Floats, upper: Floats) -> Floats:
    """A threshold that parts the two. The middle of neighbouring floats can round up to the upper one."""
    middle = (lower + upper) / 2
    return np.where(middle < upper, middle, lower)
