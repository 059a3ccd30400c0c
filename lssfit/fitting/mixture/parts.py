"""A mixture's components, and how their linear predictors are made up of the design's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lssfit.fitting.design import Design, Predictor
from lssfit.fitting.likelihood import Likelihood
from lssfit.numerics.arrays import Codes, Floats, Mask, Number
from lssfit.numerics.blocks import Banded, Dense

WEIGHT = "weight"


@dataclass(frozen=True, eq=False)
class Divided:
    """A parameter's terms. Its whitened columns have those that differ between the components first."""

    whole: Predictor
    varying: tuple[bool, ...]  # by column, in the order of the formula
    varying_smooths: tuple[bool, ...]
    varying_constant: bool  # whether only the intercept differs

    @property
    def varying_columns(self) -> int:
        return sum(self.varying)

    @cached_property
    def shared(self) -> Predictor | None:
        return self._part(slice(self.varying_columns, None), varying=False)

    @cached_property
    def own(self) -> Predictor | None:
        return self._part(slice(self.varying_columns), varying=True)

    def _part(self, columns: slice, *, varying: bool) -> Predictor | None:
        whole = self.whole
        linear = whole.linear.columns[columns]
        smooths = [own for own, differs in zip(whole.smooths, self.varying_smooths, strict=True) if differs == varying]
        if len(linear) == whole.linear.size and len(smooths) == len(whole.smooths) and not (varying and self.shared):
            return whole
        if not (len(linear) or smooths):
            return None
        return Predictor(Dense(linear), smooths, 0.0 if varying else whole.offset, varying and self.varying_constant)


@dataclass(frozen=True, eq=False)
class Component:
    likelihood: Likelihood
    impossible: Mask | None = None  # Rows outside its support, for which the likelihood has a stand-in.


@dataclass(frozen=True, eq=False)
class Parts:
    components: Sequence[Component]
    terms: Mapping[str, Divided]  # by parameter
    mixing: Predictor  # for the log odds of each component against the first
    groups: Codes | None  # numbered from 0, with none left out
    most_coefficients: float

    @property
    def count(self) -> int:
        return len(self.components)

    @property
    def rows(self) -> int:
        return self.components[0].likelihood.observed.y.size

    @property
    def weights(self) -> Floats | None:
        return self.components[0].likelihood.weights

    @cached_property
    def places(self) -> list[tuple[str, int | None]]:
        """For each of the design's predictors, its parameter and its component, or None if all share it."""
        places: list[tuple[str, int | None]] = []
        for name, divided in self.terms.items():
            places += [(name, None)] if divided.shared else []
            users = [k for k, own in enumerate(self.components) if name in own.likelihood.free]
            places += [(name, k) for k in users] if divided.own else []
        return places + [(WEIGHT, k) for k in range(1, self.count)]

    @cached_property
    def sources(self) -> list[list[list[int]]]:
        """For each component and each of its free parameters, the predictors that add up to it."""
        return [
            [
                [v for v, place in enumerate(self.places) if place in ((name, None), (name, k))]
                for name in own.likelihood.free
            ]
            for k, own in enumerate(self.components)
        ]

    @property
    def odds(self) -> range:
        """The predictors of the weights."""
        return range(len(self.places) - self.count + 1, len(self.places))

    @cached_property
    def design(self) -> Design:
        predictors, kin = [], []
        for v, (name, k) in enumerate(self.places):
            predictor = (
                self.mixing if name == WEIGHT else self.terms[name].shared if k is None else self.terms[name].own
            )
            assert predictor
            predictors.append(predictor)
            kin.append(self.places.index((name, None)) if (name, None) in self.places else v)
        located = [name == "mu" for name, _ in self.places]
        return Design(predictors, self.rows, self.most_coefficients, located=located, kin=kin, groups=self.groups)

    @cached_property
    def grouping(self) -> Banded:
        assert self.groups is not None
        return Banded(self.groups, np.ones((self.rows, 1)), int(self.groups.max()) + 1)

    @cached_property
    def share_of_group(self) -> Floats:
        """A group has one weight, so each of its rows carries a share of the logarithm."""
        return 1 / np.bincount(self.grouping.first)[self.grouping.first]

    def etas_of(self, k: int, etas: Sequence[Number]) -> list[Number]:
        return [etas[own[0]] + etas[own[1]] if len(own) > 1 else etas[own[0]] for own in self.sources[k]]

    def reordered(self, order: Sequence[int], theta: Floats) -> tuple[Parts, Floats]:
        """The same mixture with its components in this order."""
        parts = replace(self, components=[self.components[k] for k in order])
        moved = np.empty(theta.size)

        def old(name: str, k: int | None, position: int) -> Floats | float:
            if (name, k) == (WEIGHT, 0):
                return 0.0
            return theta[self.design.by_predictor[self.places.index((name, k))][position].own]

        for (name, k), pieces in zip(parts.places, parts.design.by_predictor, strict=True):
            for position, piece in enumerate(pieces):
                moved[piece.own] = old(name, None if k is None else order[k], position)
                moved[piece.own] -= old(name, order[0], position) if name == WEIGHT else 0
        return parts, moved


def label(name: str, component: int | None) -> str:
    return name if component is None else f"{name}[{component + 1}]"


def unlabelled(text: str) -> tuple[str, int | None]:
    name, _, number = text.rstrip("]").partition("[")
    return name, int(number) - 1 if number else None


def log_weights(odds: Sequence[Number]) -> list[Number]:
    """From the log odds of each component but the first."""
    total: Number = 0.0
    for own in odds:
        total = np.logaddexp(total, own)
    return [0.0 - total, *(own - total for own in odds)]
