"""Blocks of a design matrix that keep their structure, and their weighted cross-products.

Each operation covers the rows from `start` on, as many as its row vector has, and adds to its output.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lssfit.numerics.arrays import (
    CODES,
    INDEX,
    MATRIX,
    OUT_MATRIX,
    OUT_VECTOR,
    VECTOR,
    Codes,
    Floats,
    Indices,
    inlined,
    kernel,
)
from lssfit.numerics.threads import runs

_BLAS_COLUMNS = 48  # From this width BLAS beats the tiled kernel.
_TILE_ROWS = 512

Quad = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Dense:
    columns: Floats  # (size, rows)

    @property
    def size(self) -> int:
        return len(self.columns)

    def multiply(self, coefficients: Floats, start: int, out: Floats) -> None:
        _dense_multiply(self.columns, coefficients, start, out)

    def project(self, weights: Floats, start: int, out: Floats) -> None:
        _dense_project(self.columns, weights, start, out)


@dataclass(frozen=True, eq=False)
class Banded:
    """Rows whose non-zeros are adjacent: four for a cubic B-spline, one for a random effect."""

    first: Codes  # (rows,) the column of each row's first non-zero
    values: Floats  # (rows, band)
    size: int

    def multiply(self, coefficients: Floats, start: int, out: Floats) -> None:
        _banded_multiply(self.first, self.values, coefficients, start, out)

    def project(self, weights: Floats, start: int, out: Floats) -> None:
        _banded_project(self.first, self.values, weights, start, out)

    @cached_property
    def rows_by_first(self) -> Indices:
        return np.sum([np.bincount(self.first[rows], minlength=self.size) for rows in runs(self.first.size)], axis=0)

    def dense(self, rows: Indices) -> Floats:
        """(rows, size)"""
        matrix = np.zeros((rows.size, self.size))
        np.put_along_axis(matrix, self.first[rows, None] + np.arange(self.values.shape[1]), self.values[rows], axis=1)
        return matrix


Block = Dense | Banded


@dataclass(frozen=True, eq=False)
class Penalised:
    """A block with coordinates in which its penalty is a plain sum of squares."""

    block: Banded
    transform: Floats | None  # from the penalised coordinates to the block's coefficients; None if they are the same
    mass: Floats  # each coordinate's sum of squares over the rows
    df: float | None = None  # None to choose it from the data

    def take(self, rows: Indices) -> Penalised:
        block = Banded(self.block.first[rows], self.block.values.take(rows, axis=0), self.block.size)
        return Penalised(block, self.transform, self.mass * (rows.size / self.block.first.size), self.df)

    @property
    def supple(self) -> float:
        """A penalty, for rows of unit information, that lets the term follow the data fairly closely."""
        if self.transform is None:
            return float(self.mass.sum() / len(self.block.values))
        return float(self.mass[self.mass.size // 2]) if self.mass.size else 1.0

    @property
    def stiff(self) -> float:
        """A penalty that leaves a spline about one df, and a random effect a third of its own."""
        return float(2 * self.mass.mean() if self.transform is None else 0.1 * self.mass.max())


def add_cross(a: Block, b: Block, weights: Floats, start: int, out: Floats, top: int, left: int) -> None:
    """Adds A'WB to `out` with its corner at (top, left). If only one block is banded, it must be `a`."""
    if isinstance(b, Banded):
        assert isinstance(a, Banded)
        if a is b and a.values.shape[1] == 4:
            _spline_squared(a.first, a.values, a.size, weights, start, out, top, left)
        else:
            _banded_banded(a.first, a.values, b.first, b.values, weights, start, out, top, left)
    elif isinstance(a, Banded):
        _banded_dense(a.first, a.values, a.size, b.columns, weights, start, out, top, left)
    elif min(a.size, b.size) < _BLAS_COLUMNS:
        _dense_dense(a.columns, b.columns, int(a is b), weights, start, out, top, left)
    else:
        rows = slice(start, start + weights.size)
        out[top : top + a.size, left : left + b.size] += (a.columns[:, rows] * weights) @ b.columns[:, rows].T


@kernel(MATRIX, VECTOR, INDEX, OUT_VECTOR)
def _dense_multiply(columns: Floats, coefficients: Floats, start: int, out: Floats) -> None:
    # Not BLAS, whose rounding of a row depends on the rows around it.
    for j in range(len(columns)):
        column, coefficient = columns[j, start : start + out.size], coefficients[j]
        for i in range(out.size):
            out[i] += column[i] * coefficient


@kernel(MATRIX, VECTOR, INDEX, OUT_VECTOR)
def _dense_project(columns: Floats, weights: Floats, start: int, out: Floats) -> None:
    for j in range(len(columns)):
        column, total = columns[j, start : start + weights.size], 0.0
        for i in range(weights.size):
            total += column[i] * weights[i]
        out[j] += total


@kernel(CODES, MATRIX, VECTOR, INDEX, OUT_VECTOR)
def _banded_multiply(first: Codes, values: Floats, coefficients: Floats, start: int, out: Floats) -> None:
    first, values = first[start:], values[start:]
    for i in range(out.size):
        total = 0.0
        for k in range(values.shape[1]):
            total += values[i, k] * coefficients[np.uintp(first[i] + k)]
        out[i] += total


@kernel(CODES, MATRIX, VECTOR, INDEX, OUT_VECTOR)
def _banded_project(first: Codes, values: Floats, weights: Floats, start: int, out: Floats) -> None:
    first, values = first[start:], values[start:]
    for i in range(weights.size):
        for k in range(values.shape[1]):
            out[np.uintp(first[i] + k)] += values[i, k] * weights[i]


@inlined
def _quad(values: Floats, row: int) -> Quad:
    return values[row, 0], values[row, 1], values[row, 2], values[row, 3]


@inlined
def _plus_scaled(total: Quad, factor: float, quad: Quad) -> Quad:
    return (
        total[0] + factor * quad[0],
        total[1] + factor * quad[1],
        total[2] + factor * quad[2],
        total[3] + factor * quad[3],
    )


@inlined
def _add_quad(cells: Floats, at: int, factor: float, quad: Quad) -> None:
    for j in range(4):
        cells[np.uintp(at + j)] += factor * quad[j]


@kernel(CODES, MATRIX, CODES, MATRIX, VECTOR, INDEX, OUT_MATRIX, INDEX, INDEX)
def _banded_banded(
    first_a: Codes, a: Floats, first_b: Codes, b: Floats, weights: Floats, start: int, out: Floats, top: int, left: int
) -> None:
    first_a, a, first_b, b = first_a[start:], a[start:], first_b[start:], b[start:]
    flat, stride = out.ravel(), out.shape[1]
    for i in range(weights.size):
        corner = (top + first_a[i]) * stride + left + first_b[i]
        if a.shape[1] == 4 and b.shape[1] == 4:  # The same sums, with bounds that the compiler can unroll.
            quad_a, quad_b, weight = _quad(a, i), _quad(b, i), weights[i]
            for j in range(4):
                _add_quad(flat, corner + j * stride, weight * quad_a[j], quad_b)
        else:
            for j in range(a.shape[1]):
                for k in range(b.shape[1]):
                    flat[np.uintp(corner + j * stride + k)] += weights[i] * a[i, j] * b[i, k]


@kernel(CODES, MATRIX, INDEX, VECTOR, INDEX, OUT_MATRIX, INDEX, INDEX)
def _spline_squared(
    first: Codes, a: Floats, size: int, weights: Floats, start: int, out: Floats, top: int, left: int
) -> None:
    first, a, sums = first[start:], a[start:], np.zeros(size * 12)
    for i in range(weights.size):  # Ten different products, in three runs of four.
        (p, q, r, s), weight, at = _quad(a, i), weights[i], first[i] * 12
        _add_quad(sums, at, weight * p, (p, q, r, s))
        _add_quad(sums, at + 4, weight * s, (p, q, r, s))
        _add_quad(sums, at + 8, weight, (q * q, q * r, r * r, 0.0))
    places = (0, 1, 2, 3, 1, 8, 9, 5, 2, 9, 10, 6, 3, 5, 6, 7)
    for interval in range(size - 3):
        for j in range(16):
            out[top + interval + j // 4, left + interval + j % 4] += sums[interval * 12 + places[j]]


@kernel(CODES, MATRIX, INDEX, MATRIX, VECTOR, INDEX, OUT_MATRIX, INDEX, INDEX)
def _banded_dense(
    first: Codes, a: Floats, size: int, columns: Floats, weights: Floats, start: int, out: Floats, top: int, left: int
) -> None:
    first, a, width = first[start:], a[start:], len(columns)
    if a.shape[1] != 4:
        for i in range(weights.size):
            for j in range(a.shape[1]):
                cells, weighted = out[top + first[i] + j, left:], weights[i] * a[i, j]
                for k in range(width):
                    cells[k] += weighted * columns[k, np.uintp(start + i)]
        return
    # Each interval has sums of its own: overlapping ones would make every row wait for the one before.
    sums = np.zeros(size * width * 4)
    for i in range(weights.size):
        quad, weight, at = _quad(a, i), weights[i], first[i] * width * 4
        for k in range(width):
            _add_quad(sums, at + 4 * k, weight * columns[k, np.uintp(start + i)], quad)
    for interval in range(size - 3):
        for k in range(width):
            for j in range(4):
                out[top + interval + j, left + k] += sums[(interval * width + k) * 4 + j]


@inlined
def _four_columns(columns: Floats, first: int, start: int) -> tuple[Floats, Floats, Floats, Floats]:
    last = len(columns) - 1
    return (
        columns[first, start:],
        columns[min(first + 1, last), start:],
        columns[min(first + 2, last), start:],
        columns[min(first + 3, last), start:],
    )


@kernel(MATRIX, MATRIX, INDEX, VECTOR, INDEX, OUT_MATRIX, INDEX, INDEX)
def _dense_dense(
    a: Floats, b: Floats, symmetric: int, weights: Floats, start: int, out: Floats, top: int, left: int
) -> None:
    if len(a) == 1:  # A tile would be mostly padding.
        only = a[0, start : start + weights.size]
        for k in range(len(b)):
            other, total = b[k, start : start + weights.size], 0.0
            for i in range(weights.size):
                total += only[i] * weights[i] * other[i]
            out[top, left + k] += total
        return
    # Tiles of 4 × 4 sums stay in registers, over runs of rows that stay in the first-level cache.
    for run in range(0, weights.size, _TILE_ROWS):
        w = weights[run : run + _TILE_ROWS]
        for j in range(0, len(a), 4):
            a0, a1, a2, a3 = _four_columns(a, j, start + run)
            for k in range(j if symmetric else 0, len(b), 4):
                b0, b1, b2, b3 = _four_columns(b, k, start + run)
                s0 = s1 = s2 = s3 = (0.0, 0.0, 0.0, 0.0)
                for i in range(w.size):
                    quad = (w[i] * b0[i], w[i] * b1[i], w[i] * b2[i], w[i] * b3[i])
                    s0, s1 = _plus_scaled(s0, a0[i], quad), _plus_scaled(s1, a1[i], quad)
                    s2, s3 = _plus_scaled(s2, a2[i], quad), _plus_scaled(s3, a3[i], quad)
                sums = (s0, s1, s2, s3)
                for row in range(min(4, len(a) - j)):
                    for column in range(min(4, len(b) - k)):
                        out[top + j + row, left + k + column] += sums[row][column]
                        if symmetric and k > j:
                            out[top + k + column, left + j + row] += sums[row][column]
