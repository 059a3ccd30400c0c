"""Rules that integrate over unknown random effects.

Each is the trapezoid on a normal density. Its step follows how sharply the response depends on the effect, where a
Gauss-Hermite rule of fixed order fails once people differ much more than their own readings do.
"""

import itertools

import numpy as np

from lssfit.numerics.arrays import Floats, Mask

MOST_NODES = 2_000_000
# By the number of parameters with an unknown effect: the radius in sds, and the step in widths of the integrand.
_RULES = {0: (0.0, 1.0), 1: (10.0, 0.4), 2: (8.5, 0.7), 3: (7.0, 1.0), 4: (6.5, 1.1)}


def typical_effects(random: Mask) -> Floats:
    return np.array(list(itertools.product(*[(-2.5, 0, 2.5) if varies else (0,) for varies in random]))).T


def fineness(sharpness: Floats, sds: Floats) -> Floats:
    """Rounded to quarter powers of 2, so that rows share rules and yet each one's depends on itself alone."""
    return np.where(sds > 0, np.ceil(2 * np.log2(1 + sharpness**2)), -1)


def nodes(fineness: Floats, further: float = 0) -> Floats | None:
    """(predictors, nodes), in sds. None if there would be too many."""
    radius, step = _RULES[int((fineness >= 0).sum())]
    radius += further
    steps = step * 2 ** (-fineness / 4)
    halves = np.where(fineness >= 0, np.floor(radius / steps), 0)
    if not np.prod(2 * halves + 1) <= MOST_NODES:
        return None
    axes = [np.arange(-half, half + 1) * step for half, step in zip(halves, steps, strict=True)]
    grid = np.array(np.meshgrid(*axes)).reshape(len(axes), -1)
    return grid[:, (grid**2).sum(axis=0) <= radius**2]
