"""Regression trees, grown by scikit-learn and kept as arrays: one pruned tree for tr(), and those of a forest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lssfit.formula.shapes import Leaves
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.trees import Nodes
from lssfit.shaping.working import Inputs, Working

_LEAST_LEAF, _MOST_LEAVES, _DEEPEST = 20, 100, 8
_DF_OF_A_SPLIT = 2  # For the search of its column and place, besides its coefficient.


@dataclass(frozen=True, eq=False)
class Grower:
    """scikit-learn works in single precision, so it is given ranks, which suffer from no origin or unit."""

    ranks: Floats  # (rows, columns)
    cuts: list[Floats]  # for each column, between each value and the next

    @classmethod
    def of(cls, columns: Floats) -> "Grower":
        found = [np.unique(own, return_inverse=True) for own in columns]
        cuts = [np.where((middle := (own[1:] + own[:-1]) / 2) < own[1:], middle, own[:-1]) for own, _ in found]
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
    return Leaves(
        **inputs.fields,
        df=_DF_OF_A_SPLIT * int(np.count_nonzero(nodes.right)),
        roots=[0],
        column=nodes.column.tolist(),
        value=nodes.threshold.tolist(),
        right=nodes.right.tolist(),
    )
