"""Special functions for log-densities. Those marked `elementary` take jets as well as arrays."""

import math

import numpy as np
from scipy import special

from lssfit.numerics.arrays import OUT_MATRIX, VECTOR, Floats, Kernel, Number, inlined, kernel
from lssfit.numerics.jets import Expansion, Jet, elementary

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
LOG_2 = math.log(2)

_SHIFT = 8
# B(2k) / (2k (2k - 1)), highest order first. At arguments above _SHIFT the next term is below rounding.
_STIRLING = (1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_HALF_STEP = tuple(c * (2.0 ** (2 * (k - len(_STIRLING)) + 1) - 2) for k, c in enumerate(_STIRLING))
_LOG_FACTORIALS = special.gammaln(np.arange(1, 4097))


def _parts(compiled: Kernel, count: int, x: Floats, *helpers: Floats) -> Floats:
    """Runs a kernel on any shape. Its logarithm or exponential comes from NumPy, whose own are vectorised."""
    parts = np.empty((count, *x.shape))
    compiled(x.ravel(), *[helper.ravel() for helper in helpers], parts.reshape(count, x.size))
    return parts


@inlined
def _odd_series(coefficients: tuple[float, ...], inverse: float) -> tuple[float, float, float]:
    """A series in odd powers of `inverse` = 1 / x, and its first two derivatives in x."""
    value = slope = bend = 0.0
    square = inverse * inverse
    for k in range(len(coefficients)):
        power = 2 * (len(coefficients) - k) - 1
        value = value * square + coefficients[k]
        slope = slope * square - coefficients[k] * power
        bend = bend * square + coefficients[k] * power * (power + 1)
    return value * inverse, slope * square, bend * square * inverse


@kernel(VECTOR, VECTOR, OUT_MATRIX)
def _stirling_parts(x: Floats, log_ratio: Floats, out: Floats) -> None:
    # Every argument is shifted, needed or not: without a branch or a logarithm the loop vectorises.
    values, slopes, bends, products = out[0], out[1], out[2], out[3]
    for i in range(x.size):
        near, far = 1 / x[i], 1 / (x[i] + _SHIFT)
        value, slope, bend = _odd_series(_STIRLING, far)
        product, harmonic, squares = 1.0, 0.0, 0.0
        for k in range(_SHIFT):
            inverse = 1 / (x[i] + k)
            product *= (x[i] + k) * far
            harmonic += inverse
            squares += inverse * inverse
        both = _SHIFT * near * far
        values[i] = value + (x[i] - 0.5) * log_ratio[i] - _SHIFT
        slopes[i] = slope + log_ratio[i] + 0.5 * both - harmonic
        bends[i] = bend - both * (1 + 0.5 * (near + far)) + squares
        products[i] = product


@elementary
def stirling_error(x: Number) -> Expansion:
    """log Γ(x) − ((x − ½) log x − x + ½ log 2π), in which densities stay accurate as a shape runs to infinity."""
    parts = _parts(_stirling_parts, 4, x, np.log1p(_SHIFT / x))
    return parts[0] - np.log(parts[3]), parts[1], parts[2]


@kernel(VECTOR, OUT_MATRIX)
def _half_step_parts(x: Floats, out: Floats) -> None:
    values, slopes, bends, products = out[0], out[1], out[2], out[3]
    for i in range(x.size):
        near, far = 1 / x[i], 1 / (x[i] + _SHIFT)
        value, slope, bend = _odd_series(_HALF_STEP, far)
        product = math.sqrt(1 + _SHIFT * near)
        for k in range(_SHIFT):
            both = 1 / ((x[i] + k) * (x[i] + k + 0.5))
            product *= 1 - 0.5 * (x[i] + k) * both
            slope += 0.5 * both
            bend -= (x[i] + k + 0.25) * both * both
        shift = 0.5 * _SHIFT * near * far
        values[i], slopes[i], bends[i], products[i] = value, slope - shift, bend + shift * (near + far), product


@elementary
def log_gamma_half_step(x: Number) -> Expansion:
    """log Γ(x + ½) − log Γ(x) − ½ log x, which goes to 0 as x grows."""
    parts = _parts(_half_step_parts, 4, x)
    return parts[0] + np.log(parts[3]), parts[1], parts[2]


def log_gamma(x: Number) -> Number:
    if not isinstance(x, Jet):
        return special.gammaln(x)
    local = Jet.variable(x.value, 0)
    result = stirling_error(local) + (local - 0.5) * np.log(local) - local + HALF_LOG_2PI
    return x.chain(result.value, result.first[0], result.second[0, 0])


def log_factorial(count: Floats) -> Floats:
    if count.min() >= 0 and count.max() < _LOG_FACTORIALS.size:
        return _LOG_FACTORIALS[count.astype(np.intp)]
    return special.gammaln(count + 1)


@kernel(VECTOR, VECTOR, OUT_MATRIX)
def _exprel_parts(x: Floats, expm1: Floats, out: Floats) -> None:
    values, slopes, bends = out[0], out[1], out[2]
    for i in range(x.size):
        t = x[i]
        if abs(t) < 0.1:  # The closed forms cancel here; downwards from the series, the recurrence does not.
            bend = 0.0
            for k in range(9, -1, -1):
                bend = bend * t * (1 / (k + 1)) + 1 / (k + 3)
            slope = 0.5 * (1 + expm1[i] - t * bend)
            value = 1 + expm1[i] - t * slope
        else:
            inverse = 1 / t
            value = expm1[i] * inverse
            slope = (1 + expm1[i] - value) * inverse
            bend = (1 + expm1[i] - 2 * slope) * inverse
        values[i], slopes[i], bends[i] = value, slope, bend


@elementary
def exprel(x: Number) -> Expansion:
    """(exp(x) − 1) / x, which is 1 at 0."""
    parts = _parts(_exprel_parts, 3, x, np.expm1(x))
    return parts[0], parts[1], parts[2]


@elementary
def logistic(x: Number) -> Expansion:
    p, q = special.expit(x), special.expit(-x)
    return p, p * q, p * q * (q - p)


@elementary
def normal_cdf(x: Number) -> Expansion:
    density = np.exp(-0.5 * x * x - HALF_LOG_2PI)
    return special.ndtr(x), density, -x * density


def log_complement(log_p: Number) -> Number:
    """log(1 − p), with an absolute error near rounding."""
    return np.log(-np.expm1(log_p))


def normal_score(log_lower: Floats, log_upper: Floats) -> Floats:
    """Φ⁻¹ of a probability, from whichever of its two tails has the digits."""
    return np.copysign(special.ndtri_exp(np.minimum(log_lower, log_upper)), log_lower - log_upper)
