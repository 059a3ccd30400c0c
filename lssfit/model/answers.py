"""From each row's parameters to its moments, quantiles, probabilities and z-score."""

import numpy as np

from lssfit.fitting.observed import Observed
from lssfit.formula.rows import Rows
from lssfit.model.distribution import Distribution
from lssfit.model.placement import place
from lssfit.model.population import Population
from lssfit.model.predictions import SCALARS
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.special import LOG_2
from lssfit.numerics.tails import cdf_of
from lssfit.numerics.threads import by_shares, runs
from lssfit.progress import Report

_FAR_SCORE = 5.0
_FURTHEST = 300.0


class Answers:
    def __init__(
        self,
        population: Population,
        y: Floats,
        observed: Observed,
        probabilities: Floats,
        thresholds: Floats,
        classes: int,
    ) -> None:
        self._population, self._recorded, self._observed = population, y, observed
        self.class_probabilities = np.full((y.size, classes), np.nan)
        self.probabilities, self.thresholds = probabilities, thresholds
        self.scalars = np.full((y.size, len(SCALARS)), np.nan)
        self.quantiles = np.full((y.size, probabilities.size), np.nan)
        self.cdf_at = np.full((y.size, thresholds.size), np.nan)

    def fill(self, rows: Rows, report: Report) -> None:
        """Reports on the rows that need integration, beside which the others take no time."""
        population = self._population
        if rows.errors or population.sds.any():
            usable, mixed = rows.usable, population.sds.any(axis=0)
            if (plain := (usable & ~mixed).nonzero()[0]).size:
                self._describe_plain(plain)
            if (unknown := (usable & mixed).nonzero()[0]).size:
                self._integrate(unknown, rows, report)
        elif rows.count:
            self._describe_plain(None)
        rows.reject(
            ~(np.isfinite(self.scalars[:, -1]) | np.isnan(self._observed.y)),
            "impossible_response",
            lambda _: (
                "has a response too far outside the model's distribution to score. Check its value and its units."
            ),
        )
        rows.warn(
            ~np.isfinite(self.scalars[:, 1]),
            "no_moment",
            "A tail is so heavy here that the sd does not exist, nor the mean if it is null. Use quantiles.",
        )

    def _describe_plain(self, chosen: Indices | None) -> None:
        count = len(self.scalars) if chosen is None else chosen.size

        def describe(share: slice) -> None:
            for run in runs(count, share):
                part = run if chosen is None else chosen[run]
                self._describe(part, self._population.single(part))

        by_shares(describe, count)

    def _integrate(self, unknown: Indices, rows: Rows, report: Report) -> None:
        unreachable, done = np.zeros(rows.count, dtype=bool), 0
        for part, integrated in self._population.integrated(unknown):
            if integrated:
                self._describe(part, integrated)
            unreachable[part] = integrated is None
            done += part.size
            report(done / unknown.size)
        # A response far out is explained by an effect far out, which the first rule did not reach.
        scores = np.abs(self.scalars[unknown, -1])
        if (far := scores > _FAR_SCORE).any():
            for part, integrated in self._population.integrated(unknown[far], np.minimum(scores[far], _FURTHEST)):
                if integrated:
                    self._place(part, integrated)
                reached = integrated is not None and np.abs(self.scalars[part, -1]) < _FURTHEST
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
            self.cdf_at[part] = cdf_of(*distribution.log_tails(self.thresholds))
        if classes := self.class_probabilities.shape[1]:
            self.class_probabilities[part] = np.exp(distribution.log_density(np.arange(1.0, classes + 1)[None]))
        self._place(part, distribution)

    def _place(self, part: Indices | slice, distribution: Distribution) -> None:
        """Where each row's own response lies in its distribution."""
        seen = self._observed[part]
        absent = np.isnan(seen.y[:, None])
        if absent.all():
            return
        placement = place(distribution, self._population.support, seen)
        tails = placement.tails
        if seen.lower is not None:
            tails = distribution.log_tails(np.where(seen.exact, np.nan_to_num(seen.y), self._recorded[part])[:, None])
        placed = np.concatenate([placement.log_density, cdf_of(*tails), placement.score(-LOG_2)], axis=1)
        self.scalars[part, 2:] = np.where(absent, np.nan, placed)
