"""The sets in which a response or a parameter lies."""

from dataclasses import dataclass

import numpy as np

from lssfit.families.links import IDENTITY, LOG, LOGIT, Link
from lssfit.numerics.arrays import Number


@dataclass(frozen=True)
class Domain:
    """An open interval, or the whole numbers inside one."""

    description: str
    lower: float
    upper: float
    to_line: Link
    links: tuple[str, ...] = ()
    whole: bool = False

    def contains(self, x: Number) -> Number:
        inside = (x > self.lower) & (x < self.upper)
        return inside & (x == np.floor(x)) if self.whole else inside


_POSITIVE_LINKS = ("identity", "log", "inverse", "sqrt", "1/mu^2")

REALS = Domain("finite numbers", -np.inf, np.inf, IDENTITY, _POSITIVE_LINKS)
POSITIVE = Domain("numbers above 0", 0, np.inf, LOG, _POSITIVE_LINKS)
UNIT = Domain(
    "numbers strictly between 0 and 1", 0, 1, LOGIT, ("logit", "probit", "cloglog", "cauchit", "log", "identity")
)
COUNTS = Domain("whole numbers from 0 up", -1, np.inf, IDENTITY, whole=True)
