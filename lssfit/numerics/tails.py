"""Logarithms of tail probabilities, accurate far beyond the point where the probabilities underflow."""

import numpy as np
from scipy import special

from lssfit.numerics.arrays import OUT_VECTOR, VECTOR, Floats, Number, inlined, kernel, spread

Tails = tuple[Floats, Floats]

_LOG_TINY = -600.0
_MOST_TERMS = 2_000


def log_gamma_tails(shape: Number, x: Number) -> Tails:
    """log P(G ≤ x) and log P(G > x) for a gamma variable of unit scale."""
    shape, x = spread(shape, x)
    lower = np.log(special.gammainc(shape, x))
    far = (lower < _LOG_TINY) & (x > 0)
    if far.any():
        a, t = shape[far], x[far]
        lower[far] = a * np.log(t) - t - special.gammaln(a + 1) + np.log(special.hyp1f1(1, a + 1, t))
    return lower, log_gamma_upper(shape, x)


def log_gamma_upper(shape: Number, x: Number) -> Floats:
    shape, x = spread(shape, x)
    # Out there the continued fraction is also several times quicker than SciPy's general routine.
    far = (x > np.where(shape < 10, shape + 5, shape + 20 * np.sqrt(shape))) & (x < np.inf)
    result = np.empty(x.shape)
    result[~far] = np.log(special.gammaincc(shape[~far], x[~far]))
    if far.any():
        a, t = shape[far], x[far]
        fraction = np.empty(t.size)
        _gamma_fraction(a, t, fraction)
        result[far] = a * np.log(t) - t - special.gammaln(a) + np.log(fraction)
    return result


def log_beta_tails(a: Number, b: Number, x: Number, complement: Number) -> Tails:
    """log P(B ≤ x) and log P(B > x). `complement` is 1 − x, which the caller can often form more exactly."""
    a, b, x, complement = spread(a, b, x, complement)
    return _log_beta_lower(a, b, x, complement), _log_beta_lower(b, a, complement, x)


def _log_beta_lower(a: Floats, b: Floats, x: Floats, complement: Floats) -> Floats:
    small = x < 0.999
    result = np.empty(x.shape)
    result[small] = np.log(special.betainc(a[small], b[small], x[small]))
    result[~small] = np.log(special.betaincc(b[~small], a[~small], complement[~small]))
    far = (result < _LOG_TINY) & (x > 0)
    if far.any():
        a, b, x, complement = a[far], b[far], x[far], complement[far]
        log_x = np.where(x < 0.5, np.log(x), np.log1p(-complement))
        log_rest = np.where(x < 0.5, np.log1p(-x), np.log(complement))
        series = gauss_fraction(1 - b, a, x / complement)
        result[far] = a * log_x + (b - 1) * log_rest - np.log(a) - special.betaln(a, b) + np.log(series)
    return result


def gauss_fraction(b: Floats, c: Floats, w: Floats) -> Floats:
    """The hypergeometric function F(1, b; c + 1; −w), by Gauss's continued fraction."""
    result = np.empty(w.size)
    _gauss_fraction(b, c, w, result)
    return result


@inlined
def _advance(state: tuple[float, float, float], numerator: float) -> tuple[float, float, float]:
    """One more term of 1 / (1 + a₁ / (1 + a₂ / …)), summed as differences of successive convergents."""
    total, change, ratio = state
    ratio = 1 / (1 + numerator * ratio)
    change *= ratio - 1
    return total + change, change, ratio


@kernel(VECTOR, VECTOR, VECTOR, OUT_VECTOR)
def _gauss_fraction(b: Floats, c: Floats, w: Floats, out: Floats) -> None:
    for i in range(w.size):
        state = _advance((1.0, 1.0, 1.0), w[i] * b[i] / (c[i] + 1))
        for k in range(1, _MOST_TERMS):
            if not abs(state[1]) > 1e-15 * state[0]:
                break
            middle = c[i] + 2 * k
            state = _advance(state, w[i] * k * (c[i] - b[i] + k) / ((middle - 1) * middle))
            state = _advance(state, w[i] * (b[i] + k) * (c[i] + k) / (middle * (middle + 1)))
        out[i] = state[0]


@kernel(VECTOR, VECTOR, OUT_VECTOR)
def _gamma_fraction(a: Floats, x: Floats, out: Floats) -> None:
    # Legendre's fraction for exp(x) x^−a Γ(a, x), in its contracted form.
    for i in range(x.size):
        state = (1.0, 1.0, 1.0)
        gap = x[i] - a[i]
        for k in range(1, _MOST_TERMS):
            state = _advance(state, k * (a[i] - k) / ((gap + 2 * k - 1) * (gap + 2 * k + 1)))
            if not abs(state[1]) > 1e-15 * state[0]:
                break
        out[i] = state[0] / (gap + 1)
