"""A mixture as the search sees it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lssfit.families.domains import POSITIVE
from lssfit.families.family import Parameter
from lssfit.families.links import LOG
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.mixture.objective import MixtureObjective
from lssfit.fitting.mixture.parts import WEIGHT, Parts, label
from lssfit.fitting.problem import Problem, Role
from lssfit.fitting.start import predictor_units
from lssfit.fitting.survey import Survey, survey
from lssfit.numerics.arrays import Floats, Number

_ODDS = Parameter(POSITIVE, LOG)


@dataclass(frozen=True, kw_only=True)
class Mixed(Problem):
    parts: Parts

    def of(self, parts: Parts) -> Mixed:
        return replace(self, parts=parts, design=parts.design)

    @cached_property
    def likelihoods(self) -> list[Likelihood]:
        return [own.likelihood for own in self.parts.components]

    @cached_property
    def roles(self) -> list[Role]:
        roles = []
        for name, k in self.parts.places:
            family = self.likelihoods[k or 0].family
            roles.append(
                Role(label(name, k), _ODDS if name == WEIGHT else family.parameters[name], family, name != "sigma")
            )
        return roles

    @property
    def exact(self) -> MixtureObjective:
        return MixtureObjective(self.parts, self.likelihoods)

    def objective(self, width: float, *, expected: bool) -> MixtureObjective:
        return MixtureObjective(self.parts, [own.rounded(width, expected=expected) for own in self.likelihoods])

    def predictions(self, k: int, theta: Floats) -> Iterator[tuple[slice, list[Number]]]:
        return ((rows, self.parts.etas_of(k, etas)) for rows, etas in self.design.predictions(theta))

    def survey(self, theta: Floats) -> Survey:
        surveys = [survey(own, self.predictions(k, theta)) for k, own in enumerate(self.likelihoods)]
        ranges, at_limit, everywhere = {}, {}, []
        for v, (name, k) in enumerate(self.parts.places):
            role, fed = self.names[v], surveys if k is None else [surveys[k]]
            if name == WEIGHT:
                odds = np.exp(self.design.predict(theta)[v])
                ranges[role] = float(odds.min()), float(odds.max())
                continue
            ranges[role] = min(own.ranges[name][0] for own in fed), max(own.ranges[name][1] for own in fed)
            if limit := next((own.at_limit[name] for own in fed if name in own.at_limit), None):
                at_limit[role] = limit
            everywhere += [role] * all(name in own.everywhere for own in fed)
        peak, row = max((own.peak, own.peak_row) for own in surveys)
        lowest = [own.lowest[0] for own in surveys]
        return Survey(
            self.exact.value(theta),
            ranges,
            lowest,
            at_limit,
            everywhere,
            any(own.at_cusp for own in surveys),
            peak,
            row,
        )

    def units(self, start: Floats) -> Floats:
        units, linear = np.ones(len(self.roles)), [start[self.design.linear(v).own] for v in range(len(self.roles))]
        for likelihood, sources in zip(self.likelihoods, self.parts.sources, strict=True):
            sizes = [float(np.linalg.norm(np.concatenate([linear[v] for v in own]))) for own in sources]
            for own, unit in zip(sources, predictor_units(likelihood, sizes), strict=True):
                units[own] = unit
        return units
