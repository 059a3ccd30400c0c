"""Integrates random effects out, for rows whose level the model has not seen.

The rule is the trapezoid on a normal density. Its step follows how sharply the response depends on the effect, where a
Gauss-Hermite rule of fixed order fails once people differ much more than their own readings do.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lssfit.families.family import Family
from lssfit.families.law import Law
from lssfit.model.distribution import Distribution, Mixture, Single
from lssfit.numerics.arrays import Floats, Indices, Mask, Number
from lssfit.numerics.jets import Jet

MOST_NODES = 2_000_000
_CELLS = 65_536
# By the number of parameters with an unknown effect: the radius in sds, and the step in widths of the integrand.
_RULES = {1: (10.0, 0.4), 2: (8.5, 0.7), 3: (7.0, 1.0), 4: (6.5, 1.1)}
_PROBES = np.array([0.05, 0.3, 0.7, 0.95])


@dataclass(frozen=True)
class Population:
    family: Family
    law: Law  # the family's, or that truncated
    fixed: Mapping[str, float]
    known: list[Floats]  # any trials
    etas: Floats  # (predictors, rows), with the unknown effects at 0
    sds: Floats  # of the unknown effects; 0 where there is none

    @cached_property
    def theta(self) -> Floats:
        """(parameters, rows)"""
        theta = np.empty((len(self.family.parameters), self.etas.shape[1]))
        for k, values in enumerate(self._parameters(self.etas)):
            theta[k] = values
        return theta

    @property
    def has_units(self) -> Mask:
        """For each predictor."""
        return np.array([own.link.has_units for name, own in self.family.parameters.items() if name not in self.fixed])

    def take(self, rows: Indices) -> "Population":
        return replace(self, known=[own[rows] for own in self.known], etas=self.etas[:, rows], sds=self.sds[:, rows])

    def moved(self, change: Floats, change_of_log_sds: Floats | float = 0) -> "Population":
        return replace(self, etas=self.etas + change, sds=self.sds * np.exp(change_of_log_sds))

    def single(self, rows: Indices | slice) -> Single:
        """For rows with no unknown effect."""
        return Single(self.law, [*self.theta[:, rows, None], *(own[rows, None] for own in self.known)])

    def each(self, answer: Callable[[Distribution, Indices], Floats], width: int) -> Floats:
        """NaN for a row whose parameters are out of range, or whose effects cannot be integrated out."""
        results = np.full((self.etas.shape[1], width), np.nan)
        valid, mixed = np.isfinite(self.theta).all(axis=0), self.sds.any(axis=0)
        if (plain := np.flatnonzero(valid & ~mixed)).size:
            results[plain] = answer(self.single(plain), plain)
        if (unknown := np.flatnonzero(valid & mixed)).size:
            for rows, mixture in self.mixtures(unknown):
                results[rows] = answer(mixture, rows) if mixture else np.nan
        return results

    def mixtures(self, rows: Indices, further: Floats | float = 0) -> Iterator[tuple[Indices, Mixture | None]]:
        """Batches of rows that share a rule. None stands for a rule that would need too many nodes.

        `further` widens each row's radius, for a response far out in a tail.
        """
        sharpness = np.concatenate([self._sharpness(part) for part in _chunks(rows, 1024)], axis=1)
        # Rounded to quarter powers of 2, so that rows share rules and yet each one's depends on itself alone.
        fineness = np.where(self.sds[:, rows] > 0, np.ceil(2 * np.log2(1 + sharpness**2)), -1)
        keys = np.vstack([fineness, np.broadcast_to(10 * np.ceil(np.divide(further, 10)), rows.shape)]).T
        rules, members = np.unique(np.nan_to_num(keys, nan=200, posinf=200), axis=0, return_inverse=True)
        for position, rule in enumerate(rules):
            own, nodes = rows[members == position], _nodes(rule[:-1], rule[-1])
            if nodes is None:
                yield own, None
                continue
            for part in _chunks(own, max(1, _CELLS // nodes.shape[1])):
                yield part, self._mixture(part, nodes)

    def _mixture(self, rows: Indices, nodes: Floats) -> Mixture:
        theta = np.array(self._at(rows, nodes))
        # Under a link that allows it, an effect can take a parameter out of range. The population excludes those.
        valid = np.isfinite(theta).all(axis=0)
        log_weights = np.where(valid, -0.5 * (nodes**2).sum(axis=0), -np.inf)
        log_weights -= np.log(np.exp(log_weights).sum(axis=-1, keepdims=True))
        theta = np.where(valid, theta, self.theta[:, rows, None])
        known = [np.broadcast_to(own[rows, None, None], log_weights[:, None].shape) for own in self.known]
        return Mixture(self.law, [*theta[:, :, None], *known], log_weights[:, None])

    def _at(self, rows: Indices, nodes: Floats, vary: int | None = None) -> list[Number]:
        etas: list[Number] = list(self.etas[:, rows, None] + self.sds[:, rows, None] * nodes[:, None])
        shape = etas[0].shape
        if vary is not None:
            etas[vary] = Jet.variable(etas[vary], 0)
        return [np.full(shape, own) if isinstance(own, float) else own for own in self._parameters(etas)]

    def _parameters(self, etas: Iterable[Number]) -> list[Number]:
        free = iter(etas)
        return [
            self.fixed[name] if name in self.fixed else own.at(next(free))
            for name, own in self.family.parameters.items()
        ]

    def _sharpness(self, rows: Indices) -> Floats:
        """Each effect's sd times the root of the information about it, at the worst of a few typical effects."""
        random = (self.sds > 0).sum(axis=1) > 0
        corners = np.array(list(itertools.product(*[(-2.5, 0, 2.5) if varies else (0,) for varies in random]))).T
        nodes, p = np.repeat(corners, _PROBES.size, axis=1), np.tile(_PROBES, corners.shape[1])
        law, known = self.family.law, [own[rows, None] for own in self.known]
        y = self.law.quantile(p, *self._at(rows, nodes), *known)
        sharpness = np.zeros((random.size, rows.size))
        for k in np.flatnonzero(random).tolist():
            scores = law.log_density(y, *self._at(rows, nodes, vary=k), *known).first[0]
            information = (scores**2).reshape(rows.size, -1, _PROBES.size).mean(axis=2)
            sharpness[k] = self.sds[k, rows] * np.sqrt(np.fmax.reduce(information, axis=1))
        return sharpness


def _nodes(fineness: Floats, further: float) -> Floats | None:
    radius, step = _RULES[int((fineness >= 0).sum())]
    radius += further
    steps = step * 2 ** (-fineness / 4)
    halves = np.where(fineness >= 0, np.floor(radius / steps), 0)
    if np.prod(2 * halves + 1) > MOST_NODES:
        return None
    axes = [np.arange(-half, half + 1) * step for half, step in zip(halves, steps, strict=True)]
    grid = np.array(np.meshgrid(*axes)).reshape(len(axes), -1)
    return grid[:, (grid**2).sum(axis=0) <= radius**2]


def _chunks(rows: Indices, size: int) -> Iterator[Indices]:
    return (rows[start : start + size] for start in range(0, rows.size, size))
