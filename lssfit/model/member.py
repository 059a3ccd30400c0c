"""One member of a family, given by its parameters' values."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from lssfit.errors import SpecError, listed
from lssfit.families import find_family
from lssfit.model.choices import check_values
from lssfit.numerics.arrays import Floats
from lssfit.numerics.tails import cdf_of

MOST_TRIALS = 10**12


class Member:
    """Methods take a number or an array, and return an array of that shape."""

    def __init__(self, name: str, parameters: Mapping[str, float], trials: int | None = None) -> None:
        family = find_family(name)
        values = {key: own.default for key, own in family.parameters.items() if own.default is not None} | dict(
            parameters
        )
        if values.keys() != family.parameters.keys():
            raise SpecError(
                "unknown_parameter", f"{name} needs {listed(list(family.parameters))}, and no other parameter."
            )
        check_values(family, values, "is")
        if trials is not None and not family.law.has_trials:
            raise SpecError("invalid_trials", f"`trials` is for binomial families, such as BI and BB, and not {name}.")
        if trials is not None and not (0 <= trials <= MOST_TRIALS and trials == int(trials)):
            raise SpecError("invalid_trials", f"`trials` must be a whole number from 0 to {MOST_TRIALS:,}.")
        known = [1 if trials is None else trials] * family.law.has_trials
        self._law = family.law
        self.theta = [np.array([value], dtype=float) for value in (*(values[key] for key in family.parameters), *known)]

    def log_density(self, x: ArrayLike) -> Floats:
        """Where a value has a probability of its own, the log of that. Outside the support, −inf."""
        return _each(lambda y: self._law.density_anywhere(y, *self.theta), x)

    def cdf(self, x: ArrayLike) -> Floats:
        return _each(lambda y: cdf_of(*self._law.tails_anywhere(y, *self.theta)), x)

    def log_survival(self, x: ArrayLike) -> Floats:
        """log P(Y > x), which has its digits where the cdf has rounded to 1."""
        return _each(lambda y: self._law.tails_anywhere(y, *self.theta)[1], x)

    def quantile(self, p: ArrayLike) -> Floats:
        if not np.all((np.asarray(p) > 0) & (np.asarray(p) < 1)):
            raise SpecError("invalid_quantile", "Probabilities must lie strictly between 0 and 1.")
        return _each(lambda own: self._law.quantile(own, *self.theta), p)

    def sample(self, size: int, seed: int = 0) -> Floats:
        return self.quantile(uniform_draws(size, seed))

    @property
    def mean(self) -> float:
        """NaN if it does not exist."""
        return self._moment(0)

    @property
    def variance(self) -> float:
        return self._moment(1)

    def _moment(self, index: int) -> float:
        with np.errstate(all="ignore"):
            return float(np.ravel(self._law.moments(*self.theta)[index])[0])


def uniform_draws(size: int, seed: int | list[int]) -> Floats:
    """Never 0 or 1."""
    return (np.random.default_rng(seed).integers(2**52, size=size) + 0.5) / 2**52


def _each(function: Callable[[Floats], Floats], x: ArrayLike) -> Floats:
    values = np.asarray(x, dtype=float)
    results, given = np.full(values.shape, np.nan), ~np.isnan(values)
    if given.any():
        with np.errstate(all="ignore"):
            results[given] = function(values[given])
    return results
