"""The rows' log-likelihood as a function of the linear predictors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from lssfit.families.family import Family
from lssfit.families.law import Average, Law
from lssfit.families.links import LOG
from lssfit.fitting.intervals import Intervals
from lssfit.fitting.observed import Observed
from lssfit.numerics.arrays import Floats, Indices, Mask, Number
from lssfit.numerics.jets import Jet, assembled, picked, value_of

LARGEST_LOG = 600  # Beyond this a parameter under a log link is about to overflow or underflow.
_STEP = 3e-4  # of the change in a predictor that moves a typical row's log-density by 1
_LONGEST_STEP = 3e-3
_ROWS_TO_JUDGE_STEPS = 256


@dataclass(frozen=True, eq=False)
class Likelihood:
    family: Family  # with the links in use
    observed: Observed
    weights: Floats | None
    fixed: Mapping[str, float]
    truncation: tuple[Floats, Floats] | None = None  # `Truncated.ends`
    origin: float = 0.0  # What was subtracted from the response, and so from mu.
    expected_at_cusps: bool = True
    interpolated: Mask | None = None  # the rows of `leverage.interpolated_rows`

    @property
    def law(self) -> Law:
        return self.family.law

    @cached_property
    def free(self) -> list[str]:
        """The parameters that have a predictor, in the predictors' order."""
        return [name for name in self.family.parameters if name not in self.fixed]

    @cached_property
    def mean_weight(self) -> float:
        """The unit in which changes of log-likelihood are judged."""
        return 1.0 if self.weights is None else float(self.weights.mean())

    @property
    def has_intervals(self) -> bool:
        return self.observed.lower is not None or self.truncation is not None

    @property
    def average(self) -> Average:
        return Average(self.weights)

    @cached_property
    def rough_mu(self) -> Floats:
        rough = self.law.rough_mu(self.observed.for_starts, self.average)
        positive = self.family.parameters["mu"].domain.lower == 0
        return np.maximum(rough, 0.1 * self.average(np.abs(rough))) if positive and rough.min() <= 0 else rough

    def take(self, rows: Indices) -> Likelihood:
        return replace(self, observed=self.observed[rows], weights=None if self.weights is None else self.weights[rows])

    def rounded(self, width: float, *, expected: bool) -> Likelihood:
        law = self.law.rounded(width)
        if law is self.law:
            return self
        return replace(self, family=replace(self.family, law=law), expected_at_cusps=expected)

    @cached_property
    def _can_have_cusp(self) -> bool:
        return self.law.rounded(1.0) is not self.law

    @cached_property
    def _can_overflow(self) -> list[int]:
        """A parameter with limits is saturated instead."""
        parameters = self.family.parameters
        return [k for k, name in enumerate(self.free) if parameters[name].link is LOG and not parameters[name].limits]

    def parameters(self, etas: Sequence[Number]) -> list[Number]:
        free = dict(zip(self.free, etas, strict=True))
        return [
            parameter.at(free[name]) if name in free else np.float64(self.fixed[name])
            for name, parameter in self.family.parameters.items()
        ]

    def recorded_parameters(self, etas: Sequence[Number]) -> list[Number]:
        """On the response's own origin."""
        mu, *others = self.parameters(etas)
        return [mu + self.origin, *others]

    def as_columns(self, parameters: Sequence[Number]) -> list[Floats]:
        """With any trials, as a `Distribution` takes them."""
        return [np.reshape(own, (-1, 1)) for own in (*parameters, *self.observed.known)]

    def columns(self, etas: Sequence[Number]) -> list[Floats]:
        return self.as_columns(self.recorded_parameters(etas))

    def by_name(self, etas: Sequence[Number]) -> dict[str, Floats]:
        """The predictors on the response's own origin, as a start for a similar fit."""
        return {name: eta + self.origin * (name == "mu") for name, eta in zip(self.free, etas, strict=True)}

    def derivatives(self, rows: slice | Indices, etas: Sequence[Number]) -> Jet:
        return self.values(rows, [Jet.variable(eta, k) for k, eta in enumerate(etas)])

    def values(self, rows: slice | Indices, etas: Sequence[Number]) -> Number:
        terms = self.bounded(rows, etas)
        if self.interpolated is not None:
            terms = terms + np.log(self.parameters(etas)[1]) * (1.0 * self.interpolated[rows])
        return terms if self.weights is None else terms * self.weights[rows]

    def bounded(self, rows: slice | Indices, etas: Sequence[Number]) -> Number:
        """Unweighted, and NaN once a parameter is about to overflow."""
        terms = self.unweighted(rows, etas)
        return (
            terms + np.nan if any(np.abs(value_of(etas[k])).max() > LARGEST_LOG for k in self._can_overflow) else terms
        )

    def unweighted(self, rows: slice | Indices, etas: Sequence[Number]) -> Number:
        if not any(np.ndim(value_of(eta)) for eta in etas) and self.observed.distinct:
            distinct, which = self.observed.distinct
            return self._terms(distinct, etas)[which[rows]]
        return self._terms(self.observed[rows], etas)

    def _terms(self, seen: Observed, etas: Sequence[Number]) -> Number:
        if not self.has_intervals:
            return self._exact(seen, etas)
        intervals = Intervals(self.law, self.parameters, cache(partial(self._steps, seen, etas)))

        def exact(rows: Mask) -> Number:
            return self._exact(seen[rows], [picked(eta, rows) for eta in etas])

        def coarse(rows: Mask) -> Number:
            own = seen[rows]
            assert own.lower is not None and own.upper is not None
            return intervals.log_probability(own.lower, own.upper, own.known, [picked(eta, rows) for eta in etas])

        terms = assembled(seen.exact, exact, coarse)
        return terms - intervals.from_tails(*self.truncation, seen.known, etas) if self.truncation else terms

    def _exact(self, seen: Observed, etas: Sequence[Number]) -> Number:
        theta = self.parameters(etas)
        terms = self.law.log_density(seen.y, *theta, *seen.known)
        if self.expected_at_cusps and self._can_have_cusp and isinstance(theta[0], Jet):
            values = [value_of(own) for own in theta]
            if np.any(share := self.law.cusp(*values)):
                expected = self.law.mu_information(*values)
                information = terms.first[0] ** 2 if expected is None else expected * theta[0].first[0] ** 2
                terms.second = terms.second | {(0, 0): (1 - share) * terms.second[0, 0] - share * information}
        return terms

    def _steps(self, seen: Observed, etas: Sequence[Number]) -> Floats:
        rows = np.arange(0, seen.y.size, 1 + seen.y.size // _ROWS_TO_JUDGE_STEPS)
        some = [picked(eta, rows) for eta in etas]
        scores = self.law.log_density(seen.y[rows], *self.parameters(some), *seen[rows].known).first
        steps = np.empty(len(etas))
        for k, name in enumerate(self.free):
            typical = np.mean(np.nan_to_num(np.abs(scores.get(k, 0.0)), posinf=0))
            longest = _LONGEST_STEP
            if self.family.parameters[name].link.has_units:  # Those of mu can be so large that no step is too long.
                longest *= np.inf if name == "mu" and typical else 1 + np.abs(value_of(some[k])).max()
            steps[k] = min(_STEP / typical, longest)
        return steps
