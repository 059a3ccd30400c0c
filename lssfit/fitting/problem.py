"""What a search is asked to maximise: one family, or a mixture."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lssfit.families.family import Family, Parameter
from lssfit.fitting.design import Design
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.objective import Objective, RowObjective
from lssfit.fitting.start import predictor_units
from lssfit.fitting.survey import Survey, survey
from lssfit.numerics.arrays import Floats
from lssfit.numerics.threads import shares
from lssfit.progress import Report, unreported


@dataclass(frozen=True)
class Role:
    """What a predictor of the design is for."""

    name: str
    parameter: Parameter
    family: Family
    is_shape: bool


@dataclass(frozen=True, kw_only=True)
class Problem(ABC):
    design: Design
    row_number: Callable[[int], int] = int  # in the user's table, for errors
    report: Report = unreported
    smoothing: Floats | None = None  # The log penalties to start from, if a start is near the maximum.

    @property
    @abstractmethod
    def roles(self) -> list[Role]: ...

    @property
    @abstractmethod
    def likelihoods(self) -> list[Likelihood]:
        """One for each component."""

    @abstractmethod
    def objective(self, width: float, *, expected: bool) -> Objective:
        """With any cusp rounded off, as in `Likelihood.rounded`."""

    @abstractmethod
    def survey(self, theta: Floats) -> Survey:
        """It names parameters by their roles."""

    @abstractmethod
    def units(self, start: Floats) -> Floats:
        """As `predictor_units`."""

    @property
    def mean_weight(self) -> float:
        return self.likelihoods[0].mean_weight

    @cached_property
    def names(self) -> list[str]:
        return [role.name for role in self.roles]

    @cached_property
    def step_units(self) -> Floats:
        return np.array([np.inf if role.parameter.link.has_units else 1 for role in self.roles])


@dataclass(frozen=True, kw_only=True)
class OneFamily(Problem):
    likelihood: Likelihood

    @cached_property
    def roles(self) -> list[Role]:
        family = self.likelihood.family
        return [Role(name, family.parameters[name], family, name != "sigma") for name in self.likelihood.free]

    @property
    def likelihoods(self) -> list[Likelihood]:
        return [self.likelihood]

    def objective(self, width: float, *, expected: bool) -> Objective:
        return RowObjective(self.design, self.likelihood.rounded(width, expected=expected))

    def survey(self, theta: Floats) -> Survey:
        return survey(self.likelihood, *(self.design.predictions(theta, own) for own in shares(self.design.rows)))

    def units(self, start: Floats) -> Floats:
        linear = (self.design.linear(k).own for k in range(len(self.roles)))
        return predictor_units(self.likelihood, [float(np.linalg.norm(start[own])) for own in linear])
