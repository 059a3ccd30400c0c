"""A regression forest whose leaves can be given new values, and which says what it predicts out of bag."""

import math
import threading
from dataclasses import dataclass
from functools import partial

import numpy as np

from lssfit.formula.shapes import Trees
from lssfit.numerics.arrays import Floats, Mask, sums_by
from lssfit.numerics.threads import in_threads
from lssfit.numerics.trees import Nodes
from lssfit.progress import Report
from lssfit.shaping.trees import Grower
from lssfit.shaping.working import Inputs

_SHARE, _MOST_ROWS = 0.632, 8_000  # that each tree sees
_LEAST_LEAF, _ROWS_PER_LEAF_ROW = 7, 400
_SHRINKAGES = (0.0, 10.0, 40.0, 160.0, 640.0, 2_560.0)  # in rows
_COST_OF_A_ROW = 20  # in a tree, beside one in a pass of a fit
_DIGITS = 6


@dataclass(frozen=True, eq=False)
class _Tree:
    nodes: Nodes
    seen: Mask
    leaves: np.ndarray  # each row's

    def sums(self, values: Floats) -> Floats:
        return sums_by(self.leaves[self.seen], values[self.seen], self.nodes.right.size)


class Woods:
    def __init__(
        self,
        columns: Floats,
        target: Floats,
        weights: Floats,
        trees: int,
        leaf: int | None,
        rng: np.random.Generator,
        report: Report,
    ) -> None:
        grower, by_row, rows = Grower.of(columns), np.ascontiguousarray(columns.T), target.size
        seen = min(math.ceil(_SHARE * rows), _MOST_ROWS)
        options = {
            "min_samples_leaf": leaf or max(_LEAST_LEAF, seen // _ROWS_PER_LEAF_ROW),
            "max_features": max(math.ceil(math.sqrt(len(columns))), len(columns) // 3),
        }

        def grow(number: int, rng: np.random.Generator) -> _Tree:
            chosen = np.full(rows, False)
            chosen[rng.choice(rows, seen, replace=False)] = True
            state = np.random.RandomState(rng.bit_generator)
            nodes = grower.grow(np.flatnonzero(chosen), target, weights, random_state=state, **options)
            if threading.get_ident() == reporter:
                report(number / trees)
            return _Tree(nodes, chosen, nodes.leaves(by_row).astype(np.min_scalar_type(nodes.right.size)))

        reporter, growing = threading.get_ident(), [partial(grow, *own) for own in enumerate(rng.spawn(trees))]
        self._trees: list[_Tree] = in_threads(growing, seen * _COST_OF_A_ROW)
        self._unseen = np.sum([~own.seen for own in self._trees], axis=0)
        self._shrinkages: tuple[float, ...] = _SHRINKAGES

    def revalue(self, target: Floats, weights: Floats) -> Floats:
        """Returns the predictions out of bag. At the first call, those choose how far nodes shrink."""
        self._sums = [(own.sums(weights * target), own.sums(weights)) for own in self._trees]
        mean, lowest = np.average(target, weights=weights), np.inf
        for shrinkage in self._shrinkages:
            pairs = zip(self._trees, self._sums, strict=True)
            values = [own.nodes.shrunken_means(*sums, shrinkage * weights.mean()) - mean for own, sums in pairs]
            everywhere, unseen = np.zeros((2, target.size))
            for tree, own in zip(self._trees, values, strict=True):
                everywhere += (predicted := own.take(tree.leaves))
                unseen += predicted * ~tree.seen
            unseen /= np.maximum(self._unseen, 1)
            # Its slope will be fitted, so only the correlation counts.
            loss = -float((unseen @ (weights * (target - mean))) ** 2 / (weights @ unseen**2 + 1e-300))
            if loss >= lowest:
                break
            lowest, best, self._values, self.in_bag = loss, unseen, values, everywhere / len(values)
            self._shrinkages = (shrinkage,)
        return best

    def importance(self, inputs: Inputs) -> dict[str, float]:
        """Each input's share of the variance that the splits make, largest first."""
        gains = np.zeros(len(inputs.columns))
        for tree, values, (_, weights) in zip(self._trees, self._values, self._sums, strict=True):
            inner, held = np.flatnonzero(tree.nodes.right), tree.nodes.inherited(weights)
            spread = sum(held[own] * (values[own] - values[inner]) ** 2 for own in (inner + 1, tree.nodes.right[inner]))
            gains += sums_by(tree.nodes.column[inner], spread, gains.size)
        sizes = [len(own.names(True)) for own in inputs.codings]
        shares = np.add.reduceat(gains, np.cumsum(sizes) - sizes) / gains.sum()
        return {inputs.codings[k].label: float(shares[k]) for k in np.argsort(-shares, kind="stable").tolist()}

    def stored(self, inputs: Inputs) -> Trees:
        nodes = [own.nodes for own in self._trees]
        roots = np.cumsum([0, *(own.right.size for own in nodes)])[:-1]
        right = np.concatenate(
            [np.where(own.right, own.right + root, 0) for own, root in zip(nodes, roots, strict=True)]
        )
        values = np.concatenate(self._values)
        rounded = np.round(values, _DIGITS - math.floor(math.log10(np.abs(values).max())))  # It halves the file.
        return Trees(
            **inputs.fields,
            df=0,
            roots=roots.tolist(),
            column=np.concatenate([own.column for own in nodes]).tolist(),
            value=np.where(right, np.concatenate([own.threshold for own in nodes]), rounded).tolist(),
            right=right.tolist(),
        )
