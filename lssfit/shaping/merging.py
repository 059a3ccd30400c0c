"""pcat(): merges the levels whose effects are alike."""

import numpy as np

from lssfit.formula.codings import Factor
from lssfit.formula.shapes import MergedLevels
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Codes, Floats, sums_by
from lssfit.shaping.working import Inputs, Working


def merged_levels(variable: Variable, inputs: Inputs, working: Working) -> MergedLevels:
    """Joins the closest neighbours in turn, and keeps the stage with the lowest criterion.

    That is BIC and the cost of saying which group each level is in, without which noise would split a large group.
    """
    factor = inputs.codings[0]
    assert isinstance(factor, Factor)
    means, weights = _level_effects(factor.codes(inputs.rows), working)
    order = means.argsort(kind="stable")
    means, weights, edges = means[order], weights[order], np.arange(order.size + 1)
    lost, lowest, best = 0.0, np.inf, edges
    while True:
        sizes = np.diff(edges)
        if (criterion := lost + working.penalty * sizes.size - 2 * sizes @ np.log(sizes / order.size)) < lowest:
            lowest, best = criterion, edges
        if sizes.size == 1:
            break
        losses = np.diff(means) ** 2 / (1 / weights[1:] + 1 / weights[:-1])
        pair = slice(k := int(losses.argmin()), k + 2)
        lost, means[k], weights[k] = (
            lost + losses[k],
            np.average(means[pair], weights=weights[pair]),
            weights[pair].sum(),
        )
        means, weights, edges = np.delete(means, k + 1), np.delete(weights, k + 1), np.delete(edges, k + 1)
    groups = (best.searchsorted(order.argsort(), side="right") - 1).tolist()
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    return MergedLevels(**inputs.fields, df=0, groups=[numbers[own] for own in groups])


def _level_effects(codes: Codes, working: Working) -> tuple[Floats, Floats]:
    """With the other columns fitted within the levels."""
    weights, columns = sums_by(codes, working.weights), np.vstack([working.target, working.others])
    means = np.array([sums_by(codes, own * working.weights) for own in columns]) / weights
    within = (columns - means[:, codes]) * np.sqrt(working.weights)
    varies = np.linalg.norm(within[1:], axis=1) > 1e-8 * np.sqrt(weights.sum())
    return means[0] - np.linalg.lstsq(within[1:][varies].T, within[0])[0] @ means[1:][varies], weights
