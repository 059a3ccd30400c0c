"""Efron's double Poisson and double binomial laws, which divide the deviance by sigma and are normalised exactly."""

import math
from abc import abstractmethod

import numpy as np
from scipy import special

from lssfit.families.binomial import Successes
from lssfit.families.discrete import Summed
from lssfit.families.law import Average, Moments, Start
from lssfit.numerics.arrays import OUT_MATRIX, VECTOR, Floats, Number, inlined, kernel
from lssfit.numerics.jets import compose_pair, value_of
from lssfit.numerics.special import kernel_parts, log_factorial

_NEGLIGIBLE = 40.0
_WIDEST_SUM = 400.0
# A wider sum is split by a smooth weight: terms near an end are added, and the rest integrated.
_HANDOVER, _HANDOVER_WIDTH, _END_TERMS = 24.0, 0.2, 90


def _log_saturated(y: Floats) -> Floats:
    """The Poisson log-probability of y at a mean of y."""
    return np.where(y < 1e6, special.xlogy(y, y) - y - log_factorial(y), -0.5 * np.log(2 * np.pi * y) - 1 / (12 * y))


def _half_deviance(y: Floats, mean: Number) -> Number:
    return y * (np.log(np.where(y > 0, y, 1)) - np.log(mean)) + (mean - y)


class Double(Summed):
    @abstractmethod
    def _means(self, mu: Number, *trials: Number) -> tuple[Number, Number]:
        """Of the successes, and of the failures if there are trials."""

    def _sums(self, mu: Number, sigma: Number, *trials: Floats) -> Floats:
        return kernel_parts(_sums, 6, self._means(value_of(mu), *trials)[0], value_of(sigma), *trials or [np.inf])

    def log_density(self, y: Floats, mu: Number, sigma: Number, *trials: Floats) -> Number:
        (mean, other), precision = self._means(mu, *trials), 1 / sigma
        deviance, saturated, natural, variance = _half_deviance(y, mean), _log_saturated(y), np.log(mu), value_of(mean)
        if trials:
            rest = np.maximum(trials[0] - y, 0)
            deviance, natural = deviance + _half_deviance(rest, other), natural - np.log1p(-mu)
            saturated = np.where(y > trials[0], -np.inf, saturated + _log_saturated(rest))
            variance = variance * (1 - value_of(mu))
        log_total, shift, level, shift_variance, covariance, level_variance = self._sums(mu, sigma, *trials)
        b = value_of(precision)
        parts = (
            b * shift,
            -level,
            b * (b * shift_variance - variance),
            b * (shift - covariance),
            level_variance - level,
        )
        return saturated - precision * deviance - compose_pair([log_total, *parts], natural, np.log(precision))

    def moments(self, mu: Floats, sigma: Floats, *trials: Floats) -> Moments:
        _, shift, _, variance, *_ = self._sums(mu, sigma, *trials)
        return self._means(mu, *trials)[0] + shift, np.maximum(variance, 0)


class DoublePoisson(Double):
    def _means(self, mu: Number) -> tuple[Number, Number]:
        return mu, None

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        mu = mu * (average(y) / average(mu))
        return [(mu, max(average((y - mu) ** 2 / mu), 0.05))]


class DoubleBinomial(Successes, Double):
    def _means(self, mu: Number, trials: Floats) -> tuple[Number, Number]:
        return trials * mu, trials * (1 - mu)

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        return [(mu, sigma) for sigma in (0.4, 1, 3, 15)]


@inlined
def _one_side(y: float, mean: float) -> tuple[float, float]:
    """Half the deviance, and `_log_saturated`."""
    if y == 0:
        return mean, 0.0
    log_y = math.log(y)
    if y < 12:
        saturated = y * log_y - y - math.lgamma(y + 1)
    else:
        square = 1 / (y * y)
        series = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680))) / y
        saturated = -0.5 * (log_y + math.log(2 * math.pi)) - series
    return y * math.log1p((y - mean) / mean) + mean - y, saturated


@inlined
def _level(y: float, mean: float, sigma: float, trials: float) -> tuple[float, float]:
    deviance, saturated = _one_side(y, mean)
    if trials < np.inf:
        more, further = _one_side(trials - y, trials - mean)
        deviance, saturated = deviance + more, saturated + further
    return deviance / sigma, saturated


@inlined
def _add(sums: Floats, y: float, share: float, least: float, mean: float, sigma: float, trials: float) -> bool:
    """Returns whether terms further out may still matter."""
    level, saturated = _level(y, mean, sigma, trials)
    shift, level = y - mean, level - least
    weight = share * math.exp(saturated - level)
    for k, value in enumerate((1.0, shift, level, shift * shift, shift * level, level * level)):
        sums[k] += weight * value
    return level < _NEGLIGIBLE


@inlined
def _end_share(y: float) -> float:
    return 1.0 if y < 1 else 0.5 * math.erfc(math.log(y / _HANDOVER) / _HANDOVER_WIDTH)


@kernel(VECTOR, VECTOR, VECTOR, OUT_MATRIX)
def _sums(means: Floats, sigmas: Floats, all_trials: Floats, out: Floats) -> None:
    """The log of the total, then the means and covariances of y − mean and of half the deviance over sigma."""
    sums = np.empty(6)
    for i in range(means.size):
        mean, sigma, trials = means[i], sigmas[i], all_trials[i]
        if not (0 < mean < min(trials, 1e15) and 0 < sigma < 1e15):
            out[:, i] = np.nan
            continue
        sums[:], below, variance = 0, math.floor(mean), mean * (1 - mean / trials)
        least = min(_level(below, mean, sigma, trials)[0], _level(below + 1, mean, sigma, trials)[0])
        if min(18 * math.sqrt(variance * sigma) + 10 * sigma, trials) < _WIDEST_SUM:
            for first, step in ((below, -1.0), (below + 1, 1.0)):
                y = first
                while 0 <= y <= trials and _add(sums, y, 1.0, least, mean, sigma, trials):
                    y += step
        else:
            for k in range(_END_TERMS):
                _add(sums, float(k), _end_share(k), least, mean, sigma, trials)
                if trials < np.inf:
                    _add(sums, trials - k, _end_share(k), least, mean, sigma, trials)
            # The trapezoid rule in the log of the odds, outwards from the mean.
            middle, width = min(max(mean, _HANDOVER), trials - _HANDOVER), min(0.1, 0.5 * math.sqrt(sigma / variance))
            for first, step in ((0.0, -width), (width, width)):
                t, going = math.log(middle / (1 - middle / trials)) + first, True
                while going:
                    y = 1 / (math.exp(-t) + 1 / trials)
                    share = (1 - _end_share(y) - _end_share(trials - y)) * y * (1 - y / trials) * width
                    going = min(y, trials - y) > 6 and _add(sums, y, share, least, mean, sigma, trials)
                    t += step
        shift, level = sums[1] / sums[0], sums[2] / sums[0]
        out[0, i], out[1, i], out[2, i] = math.log(sums[0]) - least, shift, level + least
        out[3, i], out[4, i] = sums[3] / sums[0] - shift * shift, sums[4] / sums[0] - shift * level
        out[5, i] = sums[5] / sums[0] - level * level
