"""A mixture's log-likelihood, with its observed information (Louis, 1982).

That is the information that the rows would have if their components were known, averaged over the posterior, less the
posterior covariance of their scores.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lssfit.fitting.design import Design
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.mixture.group_scores import GroupScores
from lssfit.fitting.mixture.parts import Parts, log_weights
from lssfit.fitting.objective import Local, expansion
from lssfit.fitting.sums import Sums
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import Jet, where

_NEGLIGIBLE = 1e-200


@dataclass(frozen=True)
class MixtureObjective:
    parts: Parts
    likelihoods: Sequence[Likelihood]  # the components', with any cusp rounded
    memberships: Floats | None = None  # (components, rows). If given, this is the M step of EM for them.

    @property
    def design(self) -> Design:
        return self.parts.design

    @property
    def mean_weight(self) -> float:
        return self.likelihoods[0].mean_weight

    def value(self, theta: Floats) -> float:
        logs = self._all_logs(theta)
        if self.memberships is not None:
            total = self._total(slice(None), _expected(self.memberships, logs))
        else:
            total = self._posterior(logs)[0]
        return total if math.isfinite(total) else -math.inf

    def posterior(self, theta: Floats) -> Floats:
        """(components, rows)"""
        return self._posterior(self._all_logs(theta))[1]

    def gain_from(self, k: int, theta: Floats) -> float:
        """What the log-likelihood would lose if the other components, as they are, took this one's rows."""
        logs = self._all_logs(theta)
        whole, shares = self._posterior(logs)
        units = (
            self._total(slice(None), np.ones(self.design.rows))
            if self.parts.groups is None
            else self.parts.grouping.size
        )
        without = self._posterior(np.delete(logs, k, axis=0))[0] - units * math.log1p(-min(shares[k].mean(), 0.99))
        return whole - without if math.isfinite(without) else math.inf

    def expand(self, theta: Floats, floor: float = -math.inf) -> Local | None:
        sums, total, memberships, scores = Sums(self.design), 0.0, self.memberships, None
        if memberships is None and self.parts.groups is not None:
            total, memberships = self._posterior(self._all_logs(theta))
            if not total >= floor:
                return None
            scores = GroupScores(self.parts)
        for rows, etas in self.design.predictions(theta):
            jets = [self._jet(k, rows, etas) for k in range(self.parts.count)]
            priors = log_weights(etas[self.parts.odds.start :])
            logs = self._logs(rows, [jet.value for jet in jets], priors)
            if memberships is None:
                totals, shares = _normalised(logs)
                total += self._total(rows, totals)
            else:
                shares = memberships[:, rows]
                total += 0 if scores else self._total(rows, _expected(shares, logs))
            if not math.isfinite(total) or (rows.stop == self.design.rows and total < floor):
                return None
            jets = [self._in_design(k, rows, _where_shared(jet, shares[k]), priors) for k, jet in enumerate(jets)]
            combined, known = _averaged(jets, shares, less_covariance=memberships is None)
            weights = self._unit_weights(rows)
            if weights is not None:
                combined, known = combined * weights, {v: own * weights for v, own in known.items()}
            sums.add(rows, combined, known)
            if scores:
                scores.add(rows, jets)
        local = expansion(theta, total, sums)
        if local and scores and memberships is not None:
            return replace(local, curvature=local.curvature - scores.covariance(memberships))
        return local

    def _jet(self, k: int, rows: slice, etas: Sequence[Number]) -> Jet:
        return self._term(k, rows, [Jet.variable(eta, j) for j, eta in enumerate(self.parts.etas_of(k, etas))])

    def _term(self, k: int, rows: slice, etas: Sequence[Number]) -> Number:
        """A row's weight counts its readings within a group, and otherwise counts the whole mixture."""
        likelihood = self.likelihoods[k]
        return likelihood.bounded(rows, etas) if self.parts.groups is None else likelihood.values(rows, etas)

    def _unit_weights(self, rows: slice) -> Floats | None:
        weights = self.parts.weights
        return None if weights is None or self.parts.groups is not None else weights[rows]

    def _total(self, rows: slice, terms: Floats) -> float:
        return float(terms.sum() if (weights := self._unit_weights(rows)) is None else terms @ weights)

    def _logs(self, rows: slice, terms: Sequence[Floats], priors: Sequence[Number]) -> Floats:
        """Each row's part of log(weight × density), by component."""
        parts, logs = self.parts, np.empty((len(terms), rows.stop - rows.start))
        for k, log_weight in enumerate(priors):
            logs[k] = terms[k] + (log_weight if parts.groups is None else log_weight * parts.share_of_group[rows])
            if (impossible := parts.components[k].impossible) is not None:
                logs[k, impossible[rows]] = -np.inf
        return logs

    def _all_logs(self, theta: Floats) -> Floats:
        logs, components = np.empty((self.parts.count, self.design.rows)), range(self.parts.count)
        for rows, etas in self.design.predictions(theta):
            terms = [self._term(k, rows, self.parts.etas_of(k, etas)) for k in components]
            logs[:, rows] = self._logs(rows, terms, log_weights(etas[self.parts.odds.start :]))
        return logs

    def _posterior(self, logs: Floats) -> tuple[float, Floats]:
        if (groups := self.parts.groups) is None:
            totals, shares = _normalised(logs)
            return self._total(slice(None), totals), shares
        totals, shares = _normalised(np.array([np.bincount(groups, own) for own in logs]))
        return float(totals.sum()), shares[:, groups]

    def _in_design(self, k: int, rows: slice, jet: Jet, priors: Sequence[Number]) -> Jet:
        """The derivatives of log(weight × density), with respect to the design's predictors."""
        parts, sources = self.parts, self.parts.sources[k]
        first = {v: partial for j, partial in jet.first.items() for v in sources[j]}
        second = {(u, v): own for (i, j), own in jet.second.items() for u in sources[i] for v in sources[j] if u <= v}
        share = 1.0 if parts.groups is None else parts.share_of_group[rows]
        weights = [np.exp(own) for own in priors]
        for m, u in enumerate(parts.odds, 1):
            first[u] = ((m == k) - weights[m]) * share
            for n, v in enumerate(parts.odds[m - 1 :], m):
                second[u, v] = weights[m] * (weights[n] - (m == n)) * share
        return Jet(0.0, first, second)


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    largest = logs.max(axis=0)
    shares = np.exp(logs - largest)
    totals = shares.sum(axis=0)
    return largest + np.log(totals), shares / totals


def _expected(shares: Floats, logs: Floats) -> Floats:
    return np.where(shares > 0, shares * logs, 0).sum(axis=0)


def _where_shared(jet: Jet, share: Floats) -> Jet:
    """Far from a component, its derivatives may have overflowed."""
    return jet if share.min() > _NEGLIGIBLE else where(share > _NEGLIGIBLE, jet, 0.0)


def _averaged(jets: Sequence[Jet], shares: Floats, *, less_covariance: bool) -> tuple[Jet, dict[int, Floats]]:
    """Also each predictor's own second derivative, as it would be if the components were known."""
    total, known = Jet(0.0, {}, {}), dict[int, Floats]()
    for jet, share in zip(jets, shares, strict=True):
        weighted = jet * share
        for v in jet.first:
            known[v] = known.get(v, 0.0) + weighted.second.get((v, v), 0.0)
        if less_covariance:
            weighted.add_outer(weighted.first, jet.first)
        total += weighted
    if less_covariance:
        total.add_outer({v: -own for v, own in total.first.items()}, total.first)
    return total, known
