"""Descriptive curves through data, which assume no model."""

import numpy as np
from scipy import ndimage

from lssfit.numerics.arrays import Floats, Mask

_GRID = 256
_SPAN = 0.75


def not_far(values: Floats, lowest: float = np.inf, highest: float = -np.inf) -> Mask:
    """All but outliers that would squash the rest of an axis, which must anyway reach these two ends."""
    low, high = np.quantile(np.nan_to_num(values), [0.01, 0.99]).tolist()
    low, high = min(low, lowest), max(high, highest)
    return np.abs(values - (low + high) / 2) <= (high - low or np.inf)


def bin_edges(values: Floats, step: float | None) -> Floats:
    """Freedman and Diaconis's bins over all but the far outliers. With a `step`, each holds equally many of those."""
    near = values[not_far(values)]
    lowest, highest = float(near.min()), float(near.max())
    span = highest - lowest
    width = min(max(2.7 * _spread(values) / values.size ** (1 / 3), span / 80), span / 6) or 1.0
    if step and step > span / 1e6:
        width = step if span <= 40 * step else step * np.ceil(width / step)
        return lowest - step / 2 + width * np.arange((span + step / 2) // width + 2)
    return np.linspace(lowest, highest if span else lowest + 1, max(round(span / width), 1) + 1)


def _spread(values: Floats) -> float:
    """The sd of a normal sample. With several peaks it is nearer that of the tallest, which must not be blurred."""
    ends = np.quantile(values, np.linspace(0, 1, 21))
    widths = [values.std(), (ends[15] - ends[5]) / 1.349, 1.2 * (ends[6:] - ends[:-6]).min() / 0.771]
    return float(min((own for own in widths if own), default=0))


def recorded_step(values: Floats) -> float | None:
    """The power of ten that the values were rounded to, if one shows. Bins that ignore it make a comb."""
    some, span = values[:2000], float(np.ptp(values))
    for step in 10.0 ** (np.floor(np.log10(span or 1)) - np.arange(4)):
        if np.abs(some / step - np.rint(some / step)).max() < 1e-6:
            return float(step)
    return None


def kernel_density(values: Floats, lowest: float, highest: float, step: float = 0) -> tuple[Floats, Floats]:
    """With Silverman's bandwidth or enough to bridge a `step` of rounding, and reflected at the two ends."""
    counts, edges = np.histogram(values, _GRID, (lowest, highest))
    width = edges[1] - edges[0]
    bandwidth = np.clip(max(0.9 * _spread(values) * values.size**-0.2, 0.6 * step) / width, 1, _GRID)
    return edges[:-1] + width / 2, ndimage.gaussian_filter1d(counts / (values.size * width), bandwidth)


def loess(x: Floats, y: Floats, at: Floats) -> Floats:
    """Local quadratics, with tricube weights on the nearest three quarters of the points."""
    fitted = np.empty(at.size)
    for k, centre in enumerate(at):
        distance = x - centre
        distance /= np.quantile(np.abs(distance), _SPAN, method="higher") * 1.0001 or 1
        roots = np.maximum(1 - np.abs(distance) ** 3, 0) ** 1.5
        fitted[k] = np.linalg.lstsq(np.vander(distance, 3) * roots[:, None], y * roots)[0][-1]
    return fitted
