"""Where responses lie in their distributions, also when they are counts, rounded or censored."""

from dataclasses import dataclass

import numpy as np

from lssfit.families.domains import Domain
from lssfit.fitting.observed import Observed
from lssfit.model.distribution import Distribution
from lssfit.numerics.arrays import Floats, Mask
from lssfit.numerics.special import normal_score
from lssfit.numerics.tails import Tails, log_between


@dataclass(frozen=True)
class Placement:
    """Each array is a column."""

    log_density: Floats  # or the log of a probability, where `stepped`
    tails: Tails  # at the upper end of the cdf's step
    stepped: Mask

    def score(self, log_share: Floats | float) -> Floats:
        """The normal score of a point so far down the step."""
        lower, upper = self.tails
        if self.stepped.any():
            part = np.where(self.stepped, self.log_density + log_share, -np.inf)
            lower, upper = lower + np.log1p(-np.exp(part - lower)), np.logaddexp(upper, part)
        return normal_score(lower, upper)


def place(distribution: Distribution, support: Domain, seen: Observed) -> Placement:
    """A missing response is placed at some value of the support."""
    y = np.where(np.isnan(seen.y), support.some_value, seen.y)[:, None]
    log_density, stepped = distribution.log_density(y), support.has_mass(y)
    if seen.lower is None or seen.upper is None:
        return Placement(log_density, distribution.log_tails(y), stepped)
    coarse = ~seen.exact[:, None]
    start, end = (distribution.log_tails(np.where(coarse, own[:, None], y)) for own in (seen.lower, seen.upper))
    return Placement(np.where(coarse, log_between(start, end), log_density), end, coarse | stepped)
