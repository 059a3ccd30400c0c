"""Poisson counts whose mean is itself random."""

import math

import numba
import numpy as np

from lssfit.families.asymmetric import Hyperbolic
from lssfit.families.counts import mean_and_dispersion
from lssfit.families.discrete import Count, Summed
from lssfit.families.law import Average, Moments, Start
from lssfit.numerics.arrays import INDEX, OUT_MATRIX, VECTOR, Floats, Number, kernel
from lssfit.numerics.bessel import log_bessel_k
from lssfit.numerics.jets import compose_pair, value_of
from lssfit.numerics.special import kernel_parts, log_factorial
from lssfit.numerics.tails import Tails, both_tails

_HUGE = 1e150
_MOST_TERMS = 5_000_000  # Beyond this the answer is NaN.


class Sichel(Summed):
    """The mean is mu × a generalised inverse Gaussian variable."""

    def log_density(self, y: Floats, mu: Number, sigma: Number, nu: Number) -> Number:
        x, log_root = 1 / sigma, 0.5 * np.log1p(2 * mu * sigma)
        bessel = log_bessel_k(y + nu, x * np.exp(log_root)) - log_bessel_k(nu, x) - x * np.expm1(log_root)
        return y * np.log(mu) - (y + nu) * log_root + bessel - log_factorial(y)

    def log_run(self, start: float, count: int, mu: Floats, sigma: Floats, nu: Floats) -> Floats:
        # Bessel's recurrence is stable once the order has passed 0.
        seeds = int(np.clip(np.ceil(1 - start - np.fmin.reduce(nu, axis=None, initial=0)), 2, None).clip(max=count))
        logs = np.empty((len(mu), count))
        logs[:, :seeds] = super().log_run(start, seeds, mu, sigma, nu)
        _continue_run(start, seeds, mu[:, 0].copy(), sigma[:, 0].copy(), nu[:, 0].copy(), logs)
        return logs

    def moments(self, mu: Floats, sigma: Floats, nu: Floats) -> Moments:
        once, twice = (Hyperbolic().log_mgf(k, nu, 1 / sigma) for k in (1, 2))
        mean = mu * np.exp(once)
        return mean, mean + mean**2 * np.expm1(twice - 2 * once)

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        mu, sigma = mean_and_dispersion(y, mu, average)
        return [(mu, np.float64(sigma), np.float64(-0.5))]


@kernel(numba.float64, INDEX, VECTOR, VECTOR, VECTOR, OUT_MATRIX)
def _continue_run(start: float, seeds: int, mus: Floats, sigmas: Floats, nus: Floats, logs: Floats) -> None:
    for i in range(len(logs) if seeds > 1 else 0):
        ratio, share = math.exp(logs[i, seeds - 1] - logs[i, seeds - 2]), mus[i] / (1 + 2 * mus[i] * sigmas[i])
        for k in range(seeds, logs.shape[1]):
            y = start + k
            ratio = share / y * (2 * sigmas[i] * (y + nus[i] - 1) + mus[i] / ((y - 1) * ratio))
            logs[i, k] = logs[i, k - 1] + math.log(ratio)


class Delaporte(Count):
    """A Poisson count with mean mu nu, plus a negative binomial one with the rest of the mean."""

    def log_density(self, y: Floats, mu: Number, sigma: Number, nu: Number) -> Number:
        if (part := y - np.floor(y)).any():  # The middle of a long sum is integrated.
            below, above = (self._at_whole(np.floor(y) + k, mu, sigma, nu) for k in (0, 1))
            return below + part * (above - below)
        return self._at_whole(y, mu, sigma, nu)

    def _at_whole(self, y: Floats, mu: Number, sigma: Number, nu: Number) -> Number:
        steady, varying = mu * nu, mu * (1 - nu)
        log_spread = np.log1p(sigma * varying)
        log_ratio = np.log1p(-nu) - np.log(nu) - log_spread
        parts = kernel_parts(_splits, 6, y, np.exp(value_of(log_ratio)), value_of(sigma))
        splits = compose_pair(list(parts), log_ratio, np.log(sigma))
        return y * np.log(steady) - steady - log_spread / sigma + splits - log_factorial(y)

    def log_tails(self, y: Floats, mu: Floats, sigma: Floats, nu: Floats) -> Tails:
        near, is_lower = kernel_parts(_nearer_tail, 2, y, mu * nu, mu * (1 - nu), sigma)
        return both_tails(near, is_lower > 0)

    def moments(self, mu: Floats, sigma: Floats, nu: Floats) -> Moments:
        return mu, mu + sigma * (mu * (1 - nu)) ** 2

    def starts(self, y: Floats, mu: Floats, average: Average) -> list[Start]:
        mu, dispersion = mean_and_dispersion(y, mu, average)
        return [(mu, dispersion / (1 - nu) ** 2, nu) for nu in (0.1, 0.4, 0.7)]


@kernel(VECTOR, VECTOR, VECTOR, OUT_MATRIX)
def _splits(counts: Floats, ratios: Floats, sigmas: Floats, out: Floats) -> None:
    """The log of the sum over the ways to split a count between the two parts, with its partials in the two logs."""
    for i in range(counts.size):
        if not counts[i] < _MOST_TERMS:
            out[:, i] = np.nan
            continue
        term, log_unit, slope, bend = 1.0, 0.0, 0.0, 0.0
        total, j1, s1, jj, js, ss = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for j in range(1, int(counts[i]) + 1):
            grown = 1 + (j - 1) * sigmas[i]
            term *= (counts[i] - j + 1) / j * grown * ratios[i]
            slope, bend = slope + (grown - 1) / grown, bend + (grown - 1) / grown**2
            total, j1, s1 = total + term, j1 + term * j, s1 + term * slope
            jj, js, ss = jj + term * j * j, js + term * j * slope, ss + term * (slope * slope + bend)
            if total > _HUGE:
                term, total, j1, s1 = term / _HUGE, total / _HUGE, j1 / _HUGE, s1 / _HUGE
                jj, js, ss, log_unit = jj / _HUGE, js / _HUGE, ss / _HUGE, log_unit + math.log(_HUGE)
        j1, s1 = j1 / total, s1 / total
        out[0, i], out[1, i], out[2, i] = math.log(total) + log_unit, j1, s1
        out[3, i], out[4, i], out[5, i] = jj / total - j1 * j1, js / total - j1 * s1, ss / total - s1 * s1


@kernel(VECTOR, VECTOR, VECTOR, VECTOR, OUT_MATRIX)
def _nearer_tail(counts: Floats, steadies: Floats, varyings: Floats, sigmas: Floats, out: Floats) -> None:
    """By the recurrence that the generating function gives, in which every term is positive."""
    for i in range(counts.size):
        odds = sigmas[i] * varyings[i]
        decay, drive = odds / (1 + odds), varyings[i] / (1 + odds)
        log_unit = -steadies[i] - math.log1p(odds) / sigmas[i]
        mass, memory, total, is_lower = 1.0, 1.0, 1.0, True
        out[0, i] = np.nan
        for k in range(_MOST_TERMS if counts[i] < _MOST_TERMS else 0):
            if k == counts[i]:
                if math.log(total) + log_unit < -1e-3:
                    out[0, i] = math.log(total) + log_unit
                    break
                total, is_lower = 0.0, False
            elif not is_lower and mass * (1 + odds) <= 1e-17 * total:
                out[0, i] = math.log(total) + log_unit
                break
            mass = (steadies[i] * mass + drive * memory) / (k + 1)
            memory, total = mass + decay * memory, total + mass
            if not 1 / _HUGE < memory < _HUGE:
                unit = memory
                mass, memory, log_unit = mass / unit, 1.0, log_unit + math.log(unit)
                total = min(total / unit, 1e300)
        out[1, i] = is_lower
