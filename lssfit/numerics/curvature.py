"""Symmetric systems with a dense core and a block-diagonal part, which is eliminated and never factorised densely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from lssfit.numerics.arrays import Floats, Indices


@dataclass(frozen=True)
class Curvature:
    """Unknowns are ordered core first, then effect by effect, each with one unknown per group."""

    core: Floats  # (size, size)
    border: Floats  # (effects, groups, size)
    groups: Floats  # (effects, effects, groups)

    def __sub__(self, other: Curvature) -> Curvature:
        return Curvature(self.core - other.core, self.border - other.border, self.groups - other.groups)

    def quadratic(self, x: Floats) -> float:
        """x'Ax"""
        core, effects = x[: len(self.core)], x[len(self.core) :].reshape(self.groups.shape[1:])
        within = np.einsum("ag,abg,bg->", effects, self.groups, effects)
        return float(core @ self.core @ core + 2 * (effects * (self.border @ core)).sum() + within)

    def loosened(self, owner: Indices, coupling: float) -> Curvature:
        """The matrix with every entry between unknowns of different owners multiplied by `coupling`."""
        size = len(self.core)
        core, effects = owner[:size], owner[size :: self.groups.shape[2] or 1]
        return Curvature(
            self.core * np.where(core[:, None] == core, 1, coupling),
            self.border * np.where(effects[:, None] == core, 1, coupling)[:, None],
            self.groups * np.where(effects[:, None] == effects, 1, coupling)[:, :, None],
        )

    def factorise(self, diagonal: Floats) -> Factor | None:
        """The factorisation of this matrix plus a diagonal, or None if that is not positive definite."""
        size = len(self.core)
        schur = self.core.copy()
        schur.flat[:: size + 1] += diagonal[:size]
        group_inverse, reduced = self.groups, np.empty((0, size))
        if self.groups.size:
            inverse = _invert_each(self.groups, diagonal[size:].reshape(len(self.groups), -1))
            if inverse is None:
                return None
            flat_shape = (diagonal.size - size, size)
            group_inverse, reduced = inverse, np.einsum("abg,bgp->agp", inverse, self.border).reshape(flat_shape)
            schur -= self.border.reshape(flat_shape).T @ reduced
        root, failed = lapack.dpotrf(schur.T, lower=True, overwrite_a=True)
        if failed or not np.isfinite(root.diagonal()).all():
            return None
        return Factor(root, group_inverse, reduced)


@dataclass(frozen=True)
class Factor:
    root: Floats  # the lower Cholesky factor of the Schur complement
    group_inverse: Floats
    reduced: Floats  # the groups' inverse times the border

    def solve(self, right: Floats) -> Floats:
        size = len(self.root)
        if not self.group_inverse.size:
            return lapack.dpotrs(self.root, right, lower=True)[0]
        core = right[:size] - right[size:] @ self.reduced
        if size:
            core = lapack.dpotrs(self.root, core, lower=True)[0]
        own = np.einsum("abg,bg->ag", self.group_inverse, right[size:].reshape(len(self.group_inverse), -1))
        return np.concatenate([core, own.ravel() - self.reduced @ core])

    @cached_property
    def _root_inverse(self) -> Floats:
        return lapack.dtrtri(self.root, lower=True)[0]

    def core_inverse(self) -> Floats:
        return self._root_inverse.T @ self._root_inverse

    @cached_property
    def inverse_diagonal(self) -> Floats:
        core = np.einsum("ij,ij->j", self._root_inverse, self._root_inverse)
        if not self.reduced.size:
            return core
        through_core = self.reduced @ self._root_inverse.T
        own = np.einsum("aag->ag", self.group_inverse).ravel()
        return np.concatenate([core, own + np.einsum("ij,ij->i", through_core, through_core)])


def _invert_each(matrices: Floats, diagonal: Floats) -> Floats | None:
    """Gauss-Jordan on all the small matrices at once; None unless every one is positive definite."""
    inverse = matrices.copy()
    order = range(len(inverse))
    inverse[order, order] += diagonal
    for k in order:
        pivot = inverse[k, k].copy()
        if not (pivot > 0).all():
            return None
        inverse[k, k] = 1
        inverse[k] /= pivot
        for i in order:
            if i != k:
                multiple = inverse[i, k].copy()
                inverse[i, k] = 0
                inverse[i] -= multiple * inverse[k]
    return inverse
