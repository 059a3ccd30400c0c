"""Quantiles from tail probabilities."""

from collections.abc import Callable

import numpy as np

from lssfit.families.domains import Domain
from lssfit.families.links import Link
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.roots import increasing_root
from lssfit.numerics.special import normal_score
from lssfit.numerics.tails import Tails

SLACK = 1e-12  # Keeps a value whose cdf equals p from being passed over by rounding.


def invert(
    support: Domain, line: Link, log_tails: Callable[[Floats, Indices], Tails], p: Floats, centre: Floats, scale: Floats
) -> Floats:
    """A vector of quantiles by root finding on the scale of `line`, from a rough centre and scale for each."""
    score, open_, quantiles = normal_score(np.log(p), np.log1p(-p)), np.arange(p.size), np.empty(p.size)
    for atom in support.atoms:
        at_lower = atom == support.lower
        step = normal_score(*log_tails(np.full(open_.size, atom if at_lower else np.nextafter(atom, -np.inf)), open_))
        hit = (score[open_] - SLACK <= step) == at_lower
        quantiles[open_[hit]], open_ = atom, open_[~hit]
        if not open_.size:
            return quantiles
    score, centre, scale = score[open_], centre[open_], scale[open_]
    if support.whole:
        # Wilson and Hilferty's gamma quantile is seldom more than a count or two out.
        third = scale / (centre + 0.5) / 3
        guess = (centre + 0.5) * np.maximum(1 - third**2 + score * third, 0) ** 3 - 1
        width, score = 0.02 * np.minimum(scale, guess + 1) + 0.2, score - SLACK
    else:
        middle = line.apply(centre)
        width = np.abs(line.apply(centre + np.minimum(scale, (support.upper - centre) / 2)) - middle)
        usable = np.isfinite(middle + width) & (width > 0)  # The centre may be an atom, or within rounding of an end.
        width = np.where(usable, width, 1)
        guess = np.where(usable, middle, 0) + score * width

    def excess(t: Floats, which: Indices) -> Floats:
        return normal_score(*log_tails(line.inverse(t), open_[which])) - score[which]

    quantiles[open_] = line.inverse(increasing_root(excess, guess, width, whole=support.whole))
    return quantiles
