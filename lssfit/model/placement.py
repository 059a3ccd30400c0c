"""Where responses lie in their distributions, also when they are counts, rounded or censored."""

from dataclasses import dataclass, replace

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
    seen = replace(seen, y=np.where(np.isnan(seen.y), support.some_value, seen.y))
    y, coarse = seen.y[:, None], ~seen.exact[:, None]
    end = distribution.log_tails(y if seen.upper is None else np.where(coarse, seen.upper[:, None], y))
    return Placement(log_likelihoods(distribution, seen, end), end, coarse | support.has_mass(y))


def log_likelihoods(distribution: Distribution, seen: Observed, end: Tails | None = None) -> Floats:
    """The log-density of each response, or the log-probability of its interval. `end` is the tails at the upper end."""
    y = seen.y[:, None]
    if seen.lower is None or seen.upper is None:
        return distribution.log_density(y)
    coarse = ~seen.exact[:, None]
    start = distribution.log_tails(np.where(coarse, seen.lower[:, None], y))
    end = end or distribution.log_tails(np.where(coarse, seen.upper[:, None], y))
    return np.where(coarse, log_between(start, end), distribution.log_density(y))
