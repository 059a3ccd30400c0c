"""The first four moments of residuals, and how far each is from a normal sample's."""

import math
from typing import Any

import numpy as np

from lssfit.diagnostics.splits import Split
from lssfit.model.checks import Range, Ranges, Shape
from lssfit.numerics.arrays import CODES, OUT_MATRIX, VECTOR, Codes, Floats, kernel

ASPECTS = ("mean", "variance", "skewness", "kurtosis")
FEWEST_IN_A_RANGE = 10  # Fewer would say little, and the mean of one is a person's own residual.
_FEWEST_FOR_SHAPES = 20


def shape_of(values: Floats) -> Shape:
    sums = np.zeros((2, 5))
    _add_powers(values, np.zeros(values.size, dtype=np.int32), sums)
    return Shape(**_moments(sums[1].tolist()))


def shapes_by(split: Split, values: Floats) -> Ranges:
    sums = np.zeros((1 + len(split.labels), 5))
    _add_powers(values, split.codes, sums)
    pairs = zip(split.labels, sums[1:].tolist(), strict=True)
    ranges = [Range(label=label, **_moments(own)) for label, own in pairs if own[0] >= FEWEST_IN_A_RANGE]
    return Ranges(covariate=split.column, ranges=ranges)


def _moments(sums: list[float]) -> dict[str, Any]:
    n = sums[0]
    mean, square, cube, fourth = (own / n for own in sums[1:])
    second = max(square - mean**2, 0)
    spread = second > 1e-6 * square  # Less than this is rounding.
    return {
        "n": int(n),
        "mean": mean,
        "variance": second * n / (n - 1) if n > 1 else None,
        "skewness": (cube - 3 * mean * square + 2 * mean**3) / second**1.5 if spread else None,
        "kurtosis": (fourth - 4 * mean * cube + 6 * mean**2 * square - 3 * mean**4) / second**2 if spread else None,
    }


@kernel(VECTOR, CODES, OUT_MATRIX)
def _add_powers(values: Floats, codes: Codes, out: Floats) -> None:
    for i in range(values.size):
        value, row = values[i], np.uintp(codes[i] + 1)
        square = value * value
        out[row, 0] += 1
        out[row, 1] += value
        out[row, 2] += square
        out[row, 3] += square * value
        out[row, 4] += square * square


def z_statistics(shape: Shape) -> list[float | None]:
    """One for each of `ASPECTS`, standard normal if the residuals are."""
    n, enough = shape.n, shape.n >= _FEWEST_FOR_SHAPES
    return [
        shape.mean * n**0.5,
        None if shape.variance is None else _variance_z(shape.variance, n),
        _skewness_z(shape.skewness, n) if enough and shape.skewness is not None else None,
        _kurtosis_z(shape.kurtosis, n) if enough and shape.kurtosis is not None else None,
    ]


def _variance_z(variance: float, n: float) -> float:
    """Wilson and Hilferty's cube root."""
    spread = 2 / (9 * (n - 1))
    return (math.cbrt(variance) - 1 + spread) / spread**0.5


def _skewness_z(skewness: float, n: int) -> float:
    """D'Agostino's: a Johnson SU curve with the null variance and kurtosis of the sample skewness."""
    variance = 6 * (n - 2) / ((n + 1) * (n + 3))
    kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    excess = math.sqrt(2 * kurtosis - 2) - 2
    return math.asinh(skewness * math.sqrt(excess / (2 * variance))) / math.sqrt(math.log1p(excess) / 2)


def _kurtosis_z(kurtosis: float, n: int) -> float:
    """Anscombe and Glynn's: the reciprocal of a chi-squared variable with the null moments of the sample kurtosis."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    skewness = (
        6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9)) * math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    )
    df = 6 + 8 / skewness * (2 / skewness + math.sqrt(1 + 4 / skewness**2))
    standard = (kurtosis - 3 * (n - 1) / (n + 1)) / variance**0.5
    # A very flat sample is below the end of that curve, where the formula would change sign.
    ratio = (1 - 2 / df) / max(1 + standard * math.sqrt(2 / (df - 4)), 0.01)
    return -_variance_z(ratio, df + 1)
