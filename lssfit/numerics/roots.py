"""Roots of increasing functions, element by element. No element's answer depends on another's."""

from collections.abc import Callable

import numpy as np

from lssfit.numerics.arrays import Floats


def increasing_root(function: Callable[[Floats], Floats], guess: Floats, width: Floats, *, whole: bool) -> Floats:
    """Where `function` crosses zero; if `whole`, the least whole number at which it is not negative.

    The function should be roughly linear with slope 1 / `width`, and may return infinities.
    """
    low, high = guess - width, guess + width
    if whole:
        low, high = np.floor(low), np.ceil(high)
    at_low, at_high = function(low), function(high)
    for _ in range(400):
        down, up = at_low >= 0, at_high < 0
        if not (down | up).any():
            break
        trial = np.where(down, low - 8 * (high - low), high + 8 * (high - low))
        at_trial = function(trial)
        low, high = np.select([down, up], [trial, high], low), np.select([down, up], [low, trial], high)
        at_low, at_high = (
            np.select([down, up], [at_trial, at_high], at_low),
            np.select([down, up], [at_low, at_trial], at_high),
        )

    moved_low = moved_high = np.zeros(low.shape, dtype=bool)
    for step in range(2000):
        rounding = 1e-15 * np.maximum(np.abs(low), np.abs(high))
        open_ = high - low > np.maximum(rounding, 1 if whole else 1e-12 * width)
        if not open_.any():
            break
        share = at_low / (at_low - at_high)
        share = np.where((share > 0) & (share < 1) & (step % 6 < 5), share, 0.5)
        trial = low + share * (high - low)
        if whole:
            trial = np.clip(np.rint(trial), low + 1, high - 1)
        at_trial = function(trial)
        hit = (np.abs(at_trial) < 1e-13) & (not whole)
        raise_low, lower_high = open_ & ((at_trial < 0) | hit), open_ & (~(at_trial < 0) | hit)
        # The Illinois rule: an end that stays put twice counts for half.
        at_low = np.where(raise_low, at_trial, np.where(lower_high & moved_high, at_low / 2, at_low))
        at_high = np.where(lower_high, at_trial, np.where(raise_low & moved_low, at_high / 2, at_high))
        low, high = np.where(raise_low, trial, low), np.where(lower_high, trial, high)
        moved_low, moved_high = raise_low, lower_high
    return high
