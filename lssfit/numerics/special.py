"""Special functions for log-densities. Those marked `elementary` take jets as well as arrays."""

import math

import numpy as np
from scipy import special

from lssfit.numerics.arrays import OUT_MATRIX, VECTOR, Floats, Kernel, Number, inlined, kernel, spread
from lssfit.numerics.jets import Expansion, Jet, elementary, value_of, where

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
LOG_2 = math.log(2)

_SHIFT = 8
# B(2k) / (2k (2k - 1)), highest order first. At arguments above _SHIFT the next term is below rounding.
_STIRLING = (1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_HALF_STEP = tuple(c * (2.0 ** (2 * (k - len(_STIRLING)) + 1) - 2) for k, c in enumerate(_STIRLING))
_ZETA_TERMS = 12
_EULER_MACLAURIN = (1 / 12, -1 / 720, 1 / 30240, -1 / 1209600, 1 / 47900160)
_LOG_FACTORIALS = special.gammaln(np.arange(1, 4097))


def kernel_parts(compiled: Kernel, count: int, *arguments: Number) -> Floats:
    """Runs a kernel on arrays of any shape. Logarithms are best passed in from NumPy, whose own are vectorised."""
    shape = np.broadcast(*arguments).shape
    parts = np.empty((count, *shape))
    compiled(*[own.ravel() for own in spread(*arguments)], parts.reshape(count, -1))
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
    parts = kernel_parts(_stirling_parts, 4, x, np.log1p(_SHIFT / x))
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
    parts = kernel_parts(_half_step_parts, 4, x)
    return parts[0] + np.log(parts[3]), parts[1], parts[2]


def log_gamma(x: Number) -> Number:
    if not isinstance(x, Jet):
        return special.gammaln(x)
    local = Jet.variable(x.value, 0)
    result = stirling_error(local) + (local - 0.5) * np.log(local) - local + HALF_LOG_2PI
    return x.chain(result.value, result.first[0], result.second[0, 0])


def log_rising(a: Number, steps: Number) -> Number:
    """log Γ(a + steps) − log Γ(a) − steps × log a, which goes to 0 as `a` grows."""
    total = a + steps
    return (total - 0.5) * np.log1p(steps / a) - steps + (stirling_error(total) - stirling_error(a))


def log_beta_density(log_x: Number, log_rest: Number, a: Number, b: Number) -> Number:
    """log(x^a (1 − x)^b / B(a, b)), in a form that holds as either shape runs to infinity."""
    log_mean, log_other = -np.log1p(b / a), -np.log1p(a / b)
    constant = 0.5 * (np.log(a) + log_other) + stirling_error(a + b) - stirling_error(a) - stirling_error(b)
    return a * (log_x - log_mean) + b * (log_rest - log_other) + (constant - HALF_LOG_2PI)


def log_zeta(excess: Number, first: Number) -> Number:
    """The log of the sum of k^−(1 + excess) from k = `first` up, by Euler and Maclaurin's formula."""
    power, rest = 1 + excess, first + _ZETA_TERMS
    total, rising = rest / excess + 0.5, power / rest
    for order, coefficient in enumerate(_EULER_MACLAURIN):
        total = total + coefficient * rising
        rising = rising * (power + (2 * order + 1)) * (power + (2 * order + 2)) / rest**2
    total = total * np.exp(-power * np.log1p(_ZETA_TERMS / first))
    for k in range(1, _ZETA_TERMS):
        total = total + np.exp(-power * np.log1p(k / first))
    return np.log1p(total) - power * np.log(first)


def log_factorial(count: Floats) -> Floats:
    """For any real number, since long sums over counts become integrals."""
    if count.min() >= 0 and count.max() < _LOG_FACTORIALS.size and ((whole := count.astype(np.intp)) == count).all():
        return _LOG_FACTORIALS[whole]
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
    parts = kernel_parts(_exprel_parts, 3, x, np.expm1(x))
    return parts[0], parts[1], parts[2]


@kernel(VECTOR, VECTOR, OUT_MATRIX)
def _exp_remainder_parts(x: Floats, expm1: Floats, out: Floats) -> None:
    values, slopes, bends = out[0], out[1], out[2]
    for i in range(x.size):
        t = x[i]
        if abs(t) < 0.5:
            value = slope = bend = 0.0
            for k in range(16, 1, -1):  # Horner's rule, with its derivatives.
                value, slope, bend = (1 + t * value) / k, (value + t * slope) / k, (2 * slope + t * bend) / k
        else:
            value = (expm1[i] - t) / (t * t)
            slope = (expm1[i] / t - 2 * value) / t
            bend = ((1 + expm1[i] - 2 * value) / t - 4 * slope) / t
        values[i], slopes[i], bends[i] = value, slope, bend


@elementary
def exp_remainder(x: Number) -> Expansion:
    """(exp(x) − 1 − x) / x², which is ½ at 0."""
    parts = kernel_parts(_exp_remainder_parts, 3, x, np.expm1(x))
    return parts[0], parts[1], parts[2]


def softplus(x: Number) -> Number:
    """log(1 + exp(x))."""
    t = value_of(x)
    small = np.exp(-np.abs(t))
    value = np.maximum(t, 0) + np.log1p(small)
    if not isinstance(x, Jet):
        return value
    larger = 1 / (1 + small)
    return x.chain(value, np.where(t > 0, larger, small * larger), small * larger**2)


def log_sum(a: Number, b: Number) -> Number:
    """`np.logaddexp` for jets too."""
    first = value_of(a) > value_of(b)
    return where(first, a, b) + softplus((a - b) * np.where(first, -1.0, 1.0))


@elementary
def log_mills(x: Number) -> Expansion:
    """log Φ(x) + x² / 2, for x below 37."""
    scaled = special.erfcx(-x * 0.5**0.5)
    hazard, square, far = (2 / math.pi) ** 0.5 / scaled, 1 / (x * x), x < -60
    slope = np.where(far, -(1 - square * (2 - square * (10 - 74 * square))) / x, x + hazard)
    bend = np.where(far, square * (1 - square * (6 - square * (50 - 518 * square))), 1 - hazard * slope)
    return np.log(0.5 * scaled), slope, bend


def log_normal_cdf(x: Number) -> Number:
    value = special.log_ndtr(t := value_of(x))
    if not isinstance(x, Jet):
        return value
    hazard = (2 / math.pi) ** 0.5 / special.erfcx(-t * 0.5**0.5)
    return x.chain(value, hazard, np.where(t < -1e3, 1 / (t * t) - 1, -hazard * (t + hazard)))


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
