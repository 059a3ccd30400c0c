"""The sets in which a response or a parameter lies."""

from dataclasses import dataclass

import numpy as np

from lssfit.families.links import IDENTITY, LOG, LOG_ABOVE_2, LOGIT, Link, interval_link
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
    atoms: tuple[float, ...] = ()  # Ends that belong to it after all, each with a probability of its own.

    def contains(self, x: Number) -> Number:
        inside = (x > self.lower) & (x < self.upper)
        if self.whole:
            return inside & (x == np.floor(x))
        return inside | self.has_mass(x) if self.atoms else inside

    def has_mass(self, x: Number) -> Number:
        """Whether a value of the domain counts with a probability, and not with a density."""
        return np.full(np.shape(x), True) if self.whole else np.isin(x, self.atoms)

    @property
    def some_value(self) -> float:
        return self.lower + 1 if self.whole else float(self.to_line.inverse(0.0))


def interval(lower: float, upper: float, atoms: tuple[float, ...] = ()) -> Domain:
    ends = [f"{'from' if lower in atoms else 'above'} {lower:.10g}"] * bool(np.isfinite(lower))
    ends += [f"{'up to' if upper in atoms else 'below'} {upper:.10g}"] * bool(np.isfinite(upper))
    return Domain(f"numbers {' and '.join(ends)}", lower, upper, interval_link(lower, upper), atoms=atoms)


def whole_numbers(first: float, last: float = np.inf) -> Domain:
    description = f"whole numbers from {first:.10g} " + (f"to {last:.10g}" if np.isfinite(last) else "up")
    return Domain(description, first - 1, last + 1, IDENTITY, whole=True)


_POSITIVE_LINKS = ("identity", "log", "inverse", "sqrt", "1/mu^2")

REALS = Domain("finite numbers", -np.inf, np.inf, IDENTITY, _POSITIVE_LINKS)
POSITIVE = Domain("numbers above 0", 0, np.inf, LOG, _POSITIVE_LINKS)
ABOVE_2 = Domain("numbers above 2", 2, np.inf, LOG_ABOVE_2, ("logshiftto2", *_POSITIVE_LINKS))
UNIT = Domain(
    "numbers strictly between 0 and 1", 0, 1, LOGIT, ("logit", "probit", "cloglog", "cauchit", "log", "identity")
)
COUNTS = whole_numbers(0)
