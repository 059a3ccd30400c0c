"""Logarithms of tail probabilities, accurate far beyond the point where the probabilities underflow."""

from collections.abc import Callable

import numpy as np
from scipy import special

from lssfit.numerics.arrays import OUT_VECTOR, VECTOR, Floats, Number, inlined, kernel, spread

Tails = tuple[Floats, Floats]

_LOG_TINY = -600.0
_REMOTE_LOGIT = 200
_MIRROR = np.array([1, 0, 3, 2])
_MOST_TERMS = 2_000
_BATCH = 64  # Fractions advance side by side, which lets the divisions vectorise.


def mended(logs: Floats, far_tail: Callable[..., Floats], *arguments: Number) -> Floats:
    """Recomputes the logarithms of those probabilities that were about to underflow."""
    far = logs < _LOG_TINY
    if far.any():
        logs = np.asarray(logs)
        # Where even the logarithm is infinite, the formulas give NaN.
        logs[far] = np.fmax(far_tail(*(np.broadcast_to(values, logs.shape)[far] for values in arguments)), -np.inf)
    return logs


def log_gamma_tails(shape: Floats, x: Floats) -> Tails:
    """log P(G ≤ x) and log P(G > x) for a gamma variable of unit scale."""
    shape, x = spread(shape, x)
    # Only the smaller tail is computed. The median is near shape − ⅓, and for a small shape near 2^(−1/shape).
    below, near = x < np.maximum(shape - 1 / 3, 0.56 * 0.5 ** (1 / shape) * (shape < 1)), np.empty(x.shape)
    near[below] = mended(np.log(special.gammainc(shape[below], x[below])), _far_gamma_lower, shape[below], x[below])
    near[~below] = log_gamma_upper(shape[~below], x[~below])
    return both_tails(near, below)


def log_gamma_upper(shape: Floats, x: Floats) -> Floats:
    shape, x = spread(shape, x)
    # Below 1.1 SciPy's upper tail takes ten times as long as its lower one, whose complement has enough digits.
    logs, low = np.empty(x.shape), (x < 1.1) & (shape > 0.05)
    logs[low] = np.log1p(-special.gammainc(shape[low], x[low]))
    logs[~low] = np.log(special.gammaincc(shape[~low], x[~low]))
    return mended(logs, far_gamma_upper, shape, x)


def _far_gamma_lower(a: Floats, x: Floats) -> Floats:
    return a * np.log(x) - x - special.gammaln(a + 1) + np.log(special.hyp1f1(1, a + 1, x))


def far_gamma_upper(a: Floats, x: Floats) -> Floats:
    """log P(G > x), for x well above the mean."""
    fraction = np.empty(x.size)
    _gamma_fraction(a, x, fraction)
    return a * np.log(x) - x - special.gammaln(a) + np.log(fraction / (x - a + 1))


def log_beta_tails(a: Number, b: Number, x: Number, complement: Number) -> Tails:
    """log P(B ≤ x) and log P(B > x). `complement` is 1 − x, which the caller can often form more exactly."""
    # The tail away from the mean is computed. The other follows, unless the shapes make that one the smaller.
    flip = np.atleast_1d(x * b > complement * a)
    arguments = np.empty((4, *flip.shape))
    arguments[0], arguments[1], arguments[2], arguments[3] = a, b, x, complement
    arguments = np.where(flip, arguments[_MIRROR], arguments)
    near = _log_beta_lower(*arguments)
    rest, lopsided = np.log1p(-np.exp(near)), near > -0.01
    if lopsided.any():
        rest[lopsided] = _log_beta_lower(*arguments[_MIRROR][:, lopsided])
    return np.where(flip, rest, near), np.where(flip, near, rest)


def _log_beta_lower(a: Floats, b: Floats, x: Floats, complement: Floats) -> Floats:
    probability, rounded = special.betainc(a, b, x), x > 0.999
    if rounded.any():
        probability[rounded] = special.betaincc(b[rounded], a[rounded], complement[rounded])
    return mended(np.log(probability), _far_beta_lower, a, b, x, complement)


def _far_beta_lower(a: Floats, b: Floats, x: Floats, complement: Floats) -> Floats:
    log_x = np.where(x < 0.5, np.log(x), np.log1p(-complement))
    log_rest = np.where(x < 0.5, np.log1p(-x), np.log(complement))
    series = gauss_fraction(1 - b, a, x / complement)
    return a * log_x + (b - 1) * log_rest - np.log(a) - special.betaln(a, b) + np.log(series)


def log_logit_beta_tails(a: Number, b: Number, z: Floats) -> Tails:
    """The same at x = 1 / (1 + exp(−z)), also where that or its complement underflows."""
    lower, upper = log_beta_tails(a, b, special.expit(z), special.expit(-z))
    remote = np.abs(z) > _REMOTE_LOGIT
    if not remote.any():
        return lower, upper
    shape = np.asarray(np.where(z < 0, a, b), dtype=float)
    far_lower, far_upper = both_tails(-shape * np.abs(z) - np.log(shape) - special.betaln(a, b), z < 0)
    return np.where(remote, far_lower, lower), np.where(remote, far_upper, upper)


def logit_beta_quantile(a: Number, b: Number, p: Number, rest: Number) -> Floats:
    """`rest` is 1 − p, which the caller can often form more exactly."""
    flip = p > special.betainc(a, b, 0.5)  # So that x is below ½, where it has its digits.
    a, b, p, rest = (np.where(flip, other, own) for own, other in ((a, b), (b, a), (p, rest), (rest, p)))
    x = np.array(special.betaincinv(a, b, p), ndmin=1)
    if (high := np.broadcast_to(rest < 1e-4, x.shape)).any():
        x[high] = special.betainccinv(*(np.broadcast_to(own, x.shape)[high] for own in (a, b, rest)))
    z = np.where(x < 1e-100, (np.log(p) + np.log(a) + special.betaln(a, b)) / a, special.logit(x))
    return np.where(flip, -z, z)


def both_tails(near: Floats, is_lower: Number) -> Tails:
    """From the log of one tail."""
    near = np.minimum(near, 0)
    rest = np.log1p(-np.exp(near)) if (near < -0.1).all() else log_one_less(near)
    return np.where(is_lower, near, rest), np.where(is_lower, rest, near)


def cdf_of(lower: Floats, upper: Floats) -> Floats:
    return np.where(lower < upper, np.exp(lower), -np.expm1(upper)) + 0.0


def log_one_less(log_p: Floats) -> Floats:
    """log(1 − p), to full relative accuracy."""
    return np.where(log_p < -0.7, np.log1p(-np.exp(log_p)), np.log(-np.expm1(np.minimum(log_p, 0))))


def log_between(start: Tails, end: Tails) -> Floats:
    """log P(start < Y ≤ end), from the pair of tails that has the digits."""
    low = end[0] < start[1]
    larger, smaller = np.where(low, end[0], start[1]), np.where(low, start[0], end[1])
    return np.where(larger == -np.inf, -np.inf, larger + log_one_less(smaller - larger))


def gauss_fraction(b: Floats, c: Floats, w: Floats) -> Floats:
    """The hypergeometric function F(1, b; c + 1; −w), by Gauss's continued fraction."""
    result = np.empty(w.size)
    _gauss_fraction(b, c, w, result)
    return result


@inlined
def _advance(total: float, change: float, ratio: float, numerator: float) -> tuple[float, float, float]:
    """One more term of 1 / (1 + a₁ / (1 + a₂ / …)), summed as differences of successive convergents."""
    ratio = 1 / (1 + numerator * ratio)
    change *= ratio - 1
    # A finished fraction stays exactly as it is, however long the others in its batch go on.
    change = change if abs(change) > 1e-16 * total else 0.0
    return total + change, change, ratio


@kernel(VECTOR, VECTOR, VECTOR, OUT_VECTOR)
def _gauss_fraction(all_b: Floats, all_c: Floats, all_w: Floats, out: Floats) -> None:
    changes, ratios = np.empty(_BATCH), np.empty(_BATCH)
    for start in range(0, out.size, _BATCH):
        b, c, w, totals = all_b[start:], all_c[start:], all_w[start:], out[start : start + _BATCH]
        for i in range(totals.size):
            totals[i], changes[i], ratios[i] = _advance(1.0, 1.0, 1.0, w[i] * b[i] / (c[i] + 1))
        for k in range(1, _MOST_TERMS):
            left = 0.0
            for i in range(totals.size):
                middle = c[i] + 2 * k
                even = w[i] * k * (c[i] - b[i] + k) / ((middle - 1) * middle)
                odd = w[i] * (b[i] + k) * (c[i] + k) / (middle * (middle + 1))
                total, change, ratio = _advance(totals[i], changes[i], ratios[i], even)
                totals[i], change, ratios[i] = _advance(total, change, ratio, odd)
                changes[i] = change
                left += abs(change)
            if not left:
                break


@kernel(VECTOR, VECTOR, OUT_VECTOR)
def _gamma_fraction(all_a: Floats, all_x: Floats, out: Floats) -> None:
    # Legendre's fraction in its contracted form, for (x − a + 1) exp(x) x^−a Γ(a, x).
    changes, ratios = np.empty(_BATCH), np.empty(_BATCH)
    for start in range(0, out.size, _BATCH):
        a, x, totals = all_a[start:], all_x[start:], out[start : start + _BATCH]
        totals[:] = changes[:] = ratios[:] = 1.0
        for k in range(1, _MOST_TERMS):
            left = 0.0
            for i in range(totals.size):
                middle = x[i] - a[i] + 2 * k
                numerator = k * (a[i] - k) / ((middle - 1) * (middle + 1))
                totals[i], change, ratios[i] = _advance(totals[i], changes[i], ratios[i], numerator)
                changes[i] = change
                left += abs(change)
            if not left:
                break
