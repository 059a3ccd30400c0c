"""The probability that a row, or its whole group, comes from each component of a mixture."""

import numpy as np

from lssfit.fitting.observed import Observed
from lssfit.model import effect_rules
from lssfit.model.distribution import Single
from lssfit.model.placement import log_likelihoods
from lssfit.model.population import OfFamily, OfMixture
from lssfit.numerics.arrays import Codes, Floats, Indices, Mask
from lssfit.numerics.integrals import log_total
from lssfit.progress import Report

_CELLS = 1 << 20


def by_bayes(logs: Floats, log_weights: Floats, groups: Codes | None, counted: Mask) -> Floats:
    """`logs` are the rows' log-likelihoods. Like the weights and the result, they are (rows, components)."""
    if groups is not None:
        totals = [np.bincount(groups[counted], own[counted], groups.max(initial=0) + 1) for own in logs.T]
        logs = np.array(totals, dtype=float).T[groups]
    joint = logs + log_weights
    return np.where(counted[:, None], np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)), np.nan)


def of_new_rows(
    population: OfMixture, seen: Observed, counted: Mask, groups: Codes | None, levels: list[Codes], report: Report
) -> Floats:
    """`levels` has the rows' level of each random effect. A group's rows of one unknown level share its effect."""
    logs = np.hstack(
        [part.each(lambda own, rows: log_likelihoods(own, seen[rows]), 1, counted) for part in population.parts]
    )
    if groups is not None and (unknown := np.flatnonzero(counted & population.sds.any(axis=0))).size:
        cells = np.unique(np.transpose([groups, *levels])[unknown], axis=0, return_inverse=True)[1]
        sharing = np.split(unknown[cells.argsort(kind="stable")], np.bincount(cells).cumsum()[:-1])
        for done, rows in enumerate(sharing):
            if rows.size > 1:
                logs[rows] = [_joint(part, rows, seen[rows]) / rows.size for part in population.parts]
                report(done / len(sharing))
    return by_bayes(logs, population.log_weights.T, groups, counted)


def _joint(part: OfFamily, rows: Indices, seen: Observed) -> float:
    sharpness = np.sqrt((part.sharpness(rows) ** 2).sum(axis=1))
    if (nodes := effect_rules.nodes(effect_rules.fineness(sharpness, part.sds[:, rows[0]]))) is None:
        return np.nan
    total = part.at_nodes(rows[:1], nodes).log_weights[0, 0]
    for some in np.array_split(np.arange(rows.size), min(rows.size, 1 + rows.size * nodes.shape[1] // _CELLS)):
        own = part.at_nodes(rows[some], nodes)
        total = total + log_likelihoods(Single(own.law, [each[:, 0] for each in own.theta]), seen[some]).sum(axis=0)
    return float(log_total(total))
