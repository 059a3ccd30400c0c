"""Makes unpenalised columns orthogonal, so that their units, origins and correlations cannot affect the solver."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from lssfit.numerics.arrays import Floats
from lssfit.numerics.blocks import Dense, add_cross

_ROUNDING = 64 * np.finfo(float).eps  # Allows for values that were written with 15 digits.
_NEGLIGIBLE = 1e-9
_WELL_CONDITIONED = 1e-3
_CHUNK = 4096


class DependentColumnError(Exception):
    """Column `index` is a combination of the earlier `partners`."""

    def __init__(self, index: int, partners: list[int]) -> None:
        super().__init__(index, partners)
        self.index = index
        self.partners = partners


@dataclass(frozen=True, eq=False)
class Whitened:
    block: Dense  # orthogonal columns, each with a mean square of 1
    centres: Floats
    transform: Floats  # from the block's coefficients to those of the original columns less their centres


def whiten(columns: Floats, *, intercept: bool) -> Whitened:
    """Overwrites `columns`. An intercept comes first."""
    size, rows = columns.shape
    centres = np.zeros(size)
    if not size:
        return Whitened(Dense(columns), centres, np.eye(0))
    if intercept:
        centres[1:] = columns[1:].mean(axis=1)
        columns -= centres[:, None]
    block, gram = Dense(columns), np.zeros((size, size))
    add_cross(block, block, np.ones(rows), 0, gram, 0, 0)
    norms = np.sqrt(gram.diagonal())
    root, failed = lapack.dpotrf(gram)
    if failed or (root.diagonal() < _WELL_CONDITIONED * norms).any():
        # The Gram matrix squares the condition number, so it cannot tell close from dependent.
        root = np.zeros((size, size))
        root[:rows] = np.linalg.qr(columns.T, mode="r")
    transform = _checked_inverse(root, norms, np.hypot(norms, centres * rows**0.5)) * rows**0.5
    for start in range(0, rows, _CHUNK):
        columns[:, start : start + _CHUNK] = transform.T @ columns[:, start : start + _CHUNK]
    return Whitened(block, centres, transform)


def _checked_inverse(root: Floats, norms: Floats, uncentred_norms: Floats) -> Floats:
    pivots = np.abs(root.diagonal())
    negligible = pivots <= _NEGLIGIBLE * norms
    safe = root.copy()
    np.fill_diagonal(safe, np.where(negligible, _NEGLIGIBLE * norms + (norms == 0), root.diagonal()))
    inverse = lapack.dtrtri(safe)[0]
    # What is new in a column must stand clear of the rounding in the values that it was formed from.
    dependent = negligible | ~(_ROUNDING * (uncentred_norms @ np.abs(inverse)) < 1)
    if dependent.any():
        index = int(dependent.argmax())
        shares = np.abs(inverse[: index + 1, index]) * norms[: index + 1]
        constant = norms[index] <= _ROUNDING * uncentred_norms[index]
        raise DependentColumnError(index, [] if constant else np.flatnonzero(shares[:-1] > 1e-6 * shares[-1]).tolist())
    return inverse
