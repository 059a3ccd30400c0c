"""From each row's parameters to its moments, quantiles, probabilities and z-score."""

import numpy as np

from lssfit.formula.rows import Rows
from lssfit.model.distribution import Distribution, Member
from lssfit.model.population import Population
from lssfit.model.predictions import SCALARS
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.special import LOG_2, normal_score
from lssfit.progress import Report

_FAR_SCORE = 5.0
_FURTHEST = 300.0
_AT_AND_BEFORE = np.array([0.0, 1.0])


class Answers:
    def __init__(self, population: Population, y: Floats, probabilities: Floats, thresholds: Floats) -> None:
        self._population, self._y = population, y
        self.probabilities, self.thresholds = probabilities, thresholds
        self.scalars = np.full((y.size, len(SCALARS)), np.nan)
        self.quantiles = np.full((y.size, probabilities.size), np.nan)
        self.cdf_at = np.full((y.size, thresholds.size), np.nan)

    def fill(self, rows: Rows, report: Report) -> None:
        """Reports on the rows that need integration, beside which the others take no time."""
        population = self._population
        if rows.errors or population.sds.any():
            usable, mixed = np.ones(rows.count, dtype=bool), population.sds.any(axis=0)
            usable[list(rows.errors)] = False
            if (plain := (usable & ~mixed).nonzero()[0]).size:
                self._describe(plain, Member(population.family, list(population.theta[:, plain, None])))
            if (unknown := (usable & mixed).nonzero()[0]).size:
                self._integrate(unknown, rows, report)
        elif rows.count:
            self._describe(slice(None), Member(population.family, list(population.theta[:, :, None])))
        rows.reject(
            ~(np.isfinite(self.scalars[:, -1]) | np.isnan(self._y)),
            "impossible_response",
            lambda _: (
                "has a response too far outside the model's distribution to score. Check its value and its units."
            ),
        )
        rows.warn(
            ~np.isfinite(self.scalars[:, 1]),
            "no_moment",
            "The upper tail is so heavy here that the sd does not exist, nor the mean if it is null. Use quantiles.",
        )

    def _integrate(self, unknown: Indices, rows: Rows, report: Report) -> None:
        unreachable, done = np.zeros(rows.count, dtype=bool), 0
        for part, mixture in self._population.mixtures(unknown):
            if mixture:
                self._describe(part, mixture)
            unreachable[part] = mixture is None
            done += part.size
            report(done / unknown.size)
        # A response far out is explained by an effect far out, which the first rule did not reach.
        scores = np.abs(self.scalars[unknown, -1])
        if (far := scores > _FAR_SCORE).any():
            for part, mixture in self._population.mixtures(unknown[far], np.minimum(scores[far], _FURTHEST)):
                if mixture:
                    self._place(part, mixture)
                reached = mixture is not None and np.abs(self.scalars[part, -1]) < _FURTHEST
                self.scalars[part, -1] = np.where(reached, self.scalars[part, -1], np.nan)
                report(1)
        rows.reject(
            unreachable,
            "population_too_wide",
            lambda _: "has an unknown level, and the random effects are too wide to integrate out accurately.",
        )

    def _describe(self, part: Indices | slice, distribution: Distribution) -> None:
        mean, variance = distribution.moments()
        self.scalars[part, 0], self.scalars[part, 1] = mean[:, 0], np.sqrt(variance[:, 0])
        if self.probabilities.size:
            self.quantiles[part] = distribution.quantile(self.probabilities)
        if self.thresholds.size:
            self.cdf_at[part] = _probability(*distribution.log_tails(self.thresholds))
        self._place(part, distribution)

    def _place(self, part: Indices | slice, distribution: Distribution) -> None:
        """Where each row's own response lies in its distribution."""
        y, support = self._y[part, None], self._population.family.support
        absent = np.isnan(y)
        if gaps := np.count_nonzero(absent):
            if gaps == y.size:
                return
            y = np.where(absent, support.to_line.inverse(0.0), y)
        log_density = distribution.log_density(y)
        lower, upper = distribution.log_tails(y - _AT_AND_BEFORE if support.whole else y)
        cdf = _probability(lower[:, :1], upper[:, :1])
        if support.whole:  # The middle of the cdf's step.
            half = log_density - LOG_2
            lower, upper = np.logaddexp(lower[:, 1:], half), np.logaddexp(upper[:, :1], half)
        placed = np.concatenate([log_density, cdf, normal_score(lower, upper)], axis=1)
        self.scalars[part, 2:] = np.where(absent, np.nan, placed) if gaps else placed


def _probability(lower: Floats, upper: Floats) -> Floats:
    return np.where(lower < upper, np.exp(lower), -np.expm1(upper))
