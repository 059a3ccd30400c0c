"""Rows' linear predictors as distributions of a family or a mixture, with unknown random effects integrated out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from lssfit.families.domains import Domain
from lssfit.families.family import Family
from lssfit.families.law import Law
from lssfit.fitting.mixture.parts import log_weights
from lssfit.model import effect_rules
from lssfit.model.blend import Blend
from lssfit.model.distribution import Distribution, Integrated, Single
from lssfit.numerics.arrays import Floats, Indices, Mask, Number
from lssfit.numerics.jets import Jet

_CELLS = 65_536
_PROBES = np.array([0.05, 0.3, 0.7, 0.95])


class Population(ABC):
    support: Domain
    known: list[Floats]  # any trials
    sds: Floats  # (predictors, rows), of the unknown effects; 0 where there is none
    theta: Floats  # (parameters, rows), with those effects at 0
    has_units: Mask  # for each predictor
    parts: Sequence[OfFamily]

    @abstractmethod
    def take(self, rows: Indices) -> Self: ...

    @abstractmethod
    def moved(self, change: Floats, change_of_log_sds: Floats) -> Self:
        """Both are (predictors, rows)."""

    @abstractmethod
    def joined(self, parts: Sequence[Distribution], rows: Indices | slice) -> Distribution: ...

    def single(self, rows: Indices | slice) -> Distribution:
        """For rows with no unknown effect."""
        singles = [
            Single(own.law, [*own.theta[:, rows, None], *(n[rows, None] for n in own.known)]) for own in self.parts
        ]
        return self.joined(singles, rows)

    def integrated(self, rows: Indices, further: Floats | float = 0) -> Iterator[tuple[Indices, Distribution | None]]:
        """Batches of rows that share a rule. None stands for a rule that would need too many nodes.

        `further` widens each row's radius, for a response far out in a tail.
        """
        finenesses = [effect_rules.fineness(own.sharpness(rows), own.sds[:, rows]) for own in self.parts]
        keys = np.vstack([*finenesses, np.broadcast_to(10 * np.ceil(np.divide(further, 10)), rows.shape)]).T
        rules, members = np.unique(np.nan_to_num(keys, nan=200, posinf=200), axis=0, return_inverse=True)
        for position, rule in enumerate(rules):
            own, by_part = rows[members == position], np.split(rule[:-1], np.cumsum([len(f) for f in finenesses])[:-1])
            nodes = [found for fineness in by_part if (found := effect_rules.nodes(fineness, rule[-1])) is not None]
            if len(nodes) < len(self.parts):
                yield own, None
                continue
            for some in _chunks(own, max(1, _CELLS // sum(each.shape[1] for each in nodes))):
                yield (
                    some,
                    self.joined([part.at_nodes(some, n) for part, n in zip(self.parts, nodes, strict=True)], some),
                )

    def each(self, answer: Callable[[Distribution, Indices], Floats], width: int, among: Mask | bool = True) -> Floats:
        """NaN for a row whose parameters are out of range, or whose effects cannot be integrated out."""
        results = np.full((self.theta.shape[1], width), np.nan)
        valid, mixed = np.isfinite(self.theta).all(axis=0) & among, self.sds.any(axis=0)
        if (plain := np.flatnonzero(valid & ~mixed)).size:
            results[plain] = answer(self.single(plain), plain)
        if (unknown := np.flatnonzero(valid & mixed)).size:
            for rows, distribution in self.integrated(unknown):
                results[rows] = answer(distribution, rows) if distribution else np.nan
        return results


class OfFamily(Population):
    def __init__(
        self, family: Family, law: Law, fixed: Mapping[str, float], known: list[Floats], etas: Floats, sds: Floats
    ) -> None:
        """`law` is the family's, or that truncated."""
        self.family, self.law, self._fixed, self.etas = family, law, fixed, etas
        self.support, self.known, self.sds, self.parts = law.support, known, sds, [self]
        self.theta = np.empty((len(family.parameters), etas.shape[1]))
        for k, values in enumerate(self._parameters(etas)):
            self.theta[k] = values
        self.has_units = np.array([own.link.has_units for name, own in family.parameters.items() if name not in fixed])

    def take(self, rows: Indices) -> Self:
        known = [own[rows] for own in self.known]
        return type(self)(self.family, self.law, self._fixed, known, self.etas[:, rows], self.sds[:, rows])

    def moved(self, change: Floats, change_of_log_sds: Floats) -> Self:
        sds = self.sds * np.exp(change_of_log_sds)
        return type(self)(self.family, self.law, self._fixed, self.known, self.etas + change, sds)

    def joined(self, parts: Sequence[Distribution], rows: Indices | slice) -> Distribution:
        return parts[0]

    def at_nodes(self, rows: Indices, nodes: Floats) -> Integrated:
        theta = np.array(self._at(rows, nodes))
        # Under a link that allows it, an effect can take a parameter out of range. The population excludes those.
        valid = np.isfinite(theta).all(axis=0)
        logs = np.where(valid, -0.5 * (nodes**2).sum(axis=0), -np.inf)
        logs -= np.log(np.exp(logs).sum(axis=-1, keepdims=True))
        theta = np.where(valid, theta, self.theta[:, rows, None])
        known = [np.broadcast_to(own[rows, None, None], logs[:, None].shape) for own in self.known]
        return Integrated(self.law, [*theta[:, :, None], *known], logs[:, None])

    def sharpness(self, rows: Indices) -> Floats:
        """Each effect's sd times the root of the information about it, at the worst of a few typical effects."""
        return np.concatenate([self._sharpness(some) for some in _chunks(rows, 1024)], axis=1)

    def _sharpness(self, rows: Indices) -> Floats:
        random = (self.sds > 0).sum(axis=1) > 0
        corners = effect_rules.typical_effects(random)
        nodes, p = np.repeat(corners, _PROBES.size, axis=1), np.tile(_PROBES, corners.shape[1])
        law, known = self.family.law, [own[rows, None] for own in self.known]
        y = self.law.quantile(p, *self._at(rows, nodes), *known)
        sharpness = np.zeros((random.size, rows.size))
        for k in np.flatnonzero(random).tolist():
            scores = law.log_density(y, *self._at(rows, nodes, vary=k), *known).first[0]
            information = (scores**2).reshape(rows.size, -1, _PROBES.size).mean(axis=2)
            sharpness[k] = self.sds[k, rows] * np.sqrt(np.fmax.reduce(information, axis=1))
        return sharpness

    def _at(self, rows: Indices, nodes: Floats, vary: int | None = None) -> list[Number]:
        etas: list[Number] = list(self.etas[:, rows, None] + self.sds[:, rows, None] * nodes[:, None])
        shape = etas[0].shape
        if vary is not None:
            etas[vary] = Jet.variable(etas[vary], 0)
        return [np.full(shape, own) if isinstance(own, float) else own for own in self._parameters(etas)]

    def _parameters(self, etas: Iterable[Number]) -> list[Number]:
        free, fixed = iter(etas), self._fixed
        return [fixed[name] if name in fixed else own.at(next(free)) for name, own in self.family.parameters.items()]


class OfMixture(Population):
    """Its predictors and parameters are those of each component in turn, and then those of the weights."""

    def __init__(self, parts: Sequence[OfFamily], odds: Floats, support: Domain) -> None:
        self.parts, self.odds, self.support, self.known = parts, odds, support, parts[0].known
        self.log_weights = np.array([np.broadcast_to(own, odds.shape[1]) for own in log_weights(list(odds))])
        self.sds = np.vstack([*(own.sds for own in parts), np.zeros(odds.shape)])
        self.theta = np.vstack([*(own.theta for own in parts), np.exp(self.log_weights)])
        self.has_units = np.concatenate([*(own.has_units for own in parts), np.zeros(len(odds), dtype=bool)])

    def take(self, rows: Indices) -> Self:
        return type(self)([own.take(rows) for own in self.parts], self.odds[:, rows], self.support)

    def moved(self, change: Floats, change_of_log_sds: Floats) -> Self:
        ends = np.cumsum([len(own.etas) for own in self.parts])
        (*changes, of_odds), of_sds = np.split(change, ends), np.split(change_of_log_sds, ends)
        parts = [own.moved(*pair) for own, *pair in zip(self.parts, changes, of_sds, strict=False)]
        return type(self)(parts, self.odds + of_odds, self.support)

    def joined(self, parts: Sequence[Distribution], rows: Indices | slice) -> Distribution:
        return Blend(parts, list(self.log_weights[:, rows, None]), self.support)


def _chunks(rows: Indices, size: int) -> Iterator[Indices]:
    return (rows[start : start + size] for start in range(0, rows.size, size))
