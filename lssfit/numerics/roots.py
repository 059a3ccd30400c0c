"""Roots of increasing functions, element by element. No element's answer depends on another's."""

from collections.abc import Callable

import numpy as np

from lssfit.numerics.arrays import Floats, Indices

# Takes trial points, and the elements that they belong to.
Increasing = Callable[[Floats, Indices], Floats]


def increasing_root(function: Increasing, guess: Floats, width: Floats, *, whole: bool) -> Floats:
    """Where `function` crosses zero; if `whole`, the least whole number at which it is not negative.

    The root is first looked for within `width` of the guess. The function may return infinities.
    """
    ends = np.array([guess - width, guess + width])
    if whole:
        ends = np.array([np.floor(ends[0]), np.ceil(ends[1])])
    everyone = np.arange(guess.size)
    values = function(ends.ravel(), np.tile(everyone, 2)).reshape(2, -1)
    _widen(function, ends, values)

    open_, last_side = everyone, np.full(guess.size, -1)
    for step in range(2000):
        low, high = ends[:, open_]
        wide = high - low > np.maximum(1e-15 * np.maximum(-low, high), 1 if whole else 1e-12 * width[open_])
        open_, low, high = open_[wide], low[wide], high[wide]
        if not open_.size:
            break
        share = values[0, open_] / (values[0, open_] - values[1, open_])
        trial = low + np.where((share > 0) & (share < 1) & (step % 6 < 5), share, 0.5) * (high - low)
        if whole:
            trial = np.clip(np.rint(trial), low + 1, high - 1)
        value = function(trial, open_)
        side = 1 - (value < 0)
        ends[side, open_], values[side, open_] = trial, value
        # The Illinois rule: an end that stays put twice counts for half.
        values[1 - side, open_] /= 1 + (side == last_side[open_])
        last_side[open_] = side
        if not whole:
            hit = np.abs(value) < 1e-12
            ends[:, open_[hit]] = trial[hit]
    return np.where(np.isnan(values[1]), np.nan, ends[1])


def _widen(function: Increasing, ends: Floats, values: Floats) -> None:
    for _ in range(500):
        missed = ((values[0] >= 0) | (values[1] < 0)).nonzero()[0]
        if not missed.size:
            return
        side = (values[1, missed] < 0).astype(np.intp)
        passed = ends[side, missed]
        trial = passed + 4 * (passed - ends[1 - side, missed])
        ends[1 - side, missed], values[1 - side, missed] = passed, values[side, missed]
        ends[side, missed], values[side, missed] = trial, function(trial, missed)
