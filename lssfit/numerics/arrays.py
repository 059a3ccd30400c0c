"""Array types, and the decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Codes = NDArray[np.int32]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
# A float, an array or a jet. NumPy's stubs cannot describe a ufunc applied to a jet.
type Number = Any

# Read-only inputs accept writable arrays too, so each kernel is compiled exactly once.
VECTOR = numba.types.Array(numba.float64, 1, "C", readonly=True)
MATRIX = numba.types.Array(numba.float64, 2, "C", readonly=True)
CODES = numba.types.Array(numba.int32, 1, "C", readonly=True)
INDICES = numba.types.Array(numba.intp, 1, "C", readonly=True)
OUT_CODES = numba.int32[::1]
OUT_VECTOR = numba.float64[::1]
OUT_MATRIX = numba.float64[:, ::1]
INDEX = numba.intp

type Kernel = Callable[..., Any]


def kernel(*arguments: object) -> Callable[[Kernel], Kernel]:
    """Compiles a function at import and caches the code on disk.

    numba's cache notices edits to one file only, so a kernel may call only helpers from its own module.
    """

    def compile_(function: Kernel) -> Kernel:
        options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
        try:
            return numba.njit(arguments, cache=True, **options)(function)
        except RuntimeError:  # No folder is writable.
            return numba.njit(arguments, **options)(function)

    return compile_


def inlined(function: Kernel) -> Kernel:
    """A helper that is compiled into each kernel that calls it."""
    return numba.njit(inline="always")(function)


def sums_by(groups: Number, values: Number, size: int = 0) -> Floats:
    return np.bincount(groups, values, size).astype(float, copy=False)


def spread(*values: Number) -> list[Floats]:
    """The values as contiguous float arrays of one shape, with at least one axis."""
    shape = np.broadcast(*values).shape or (1,)
    return [
        np.ascontiguousarray(value, dtype=float) if np.shape(value) == shape else np.full(shape, value, dtype=float)
        for value in values
    ]
