"""Finds a mixture's highest maximum: short climbs from many starts, and full searches from the best."""

from dataclasses import replace
from functools import partial

import numpy as np

from lssfit.errors import FitError
from lssfit.families.restricted import Truncated
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximise import highest, restrained_as_needed
from lssfit.fitting.maximum import Maximum, Restraint
from lssfit.fitting.mixture.collapse import all_collapsed, collapsed
from lssfit.fitting.mixture.problem import Mixed
from lssfit.fitting.mixture.screening import screened
from lssfit.fitting.search import Search
from lssfit.numerics.arrays import Floats
from lssfit.progress import part_of

_PLACES = np.array([[0.1, 0.5, 0.9]])
_RIVAL = 1.0
_MOST_SEARCHES = 4
_SCREENING = 0.8  # of the time


def maximise_mixture(problem: Mixed, starts: int, seed: int) -> tuple[Mixed, Maximum]:
    """The problem comes back with its components in order."""
    found: list[tuple[Mixed, Maximum]] = []
    failures: list[FitError] = []
    climbs, floor = screened(replace(problem, report=part_of(problem.report, 0, _SCREENING)), starts, seed)
    finishing, best = replace(problem, report=part_of(problem.report, _SCREENING, 1)), -np.inf
    # A component's sharp edge can rest on any row, which gains about this much and predicts nothing.
    by_chance = 2 * np.log(problem.design.rows) * problem.mean_weight
    for climb in climbs:
        if len(found) == _MOST_SEARCHES or 2 * (max(best, floor) - climb.height) > _RIVAL * problem.mean_weight:
            break
        try:
            found.append(_finished(finishing, climb.theta))
            best = max(best, climb.height - by_chance * _rests_on_an_edge(*found[-1]))
        except FitError as failure:
            failures.append(failure)
    if found:
        handicaps = [by_chance * _rests_on_an_edge(*own) for own in found]
        return found[highest([maximum for _, maximum in found], problem.mean_weight, handicaps)]
    spikes = ("unbounded_likelihood", "collapsed_component") if problem.parts.count > 1 else ()
    raise next((own for own in failures if own.code not in spikes), all_collapsed(problem.parts.count))


def _rests_on_an_edge(problem: Mixed, maximum: Maximum) -> bool:
    return any(problem.parts.places[problem.names.index(name)][1] is not None for name in maximum.survey.at_edge)


def _finished(problem: Mixed, theta: Floats) -> tuple[Mixed, Maximum]:
    """The order is settled before the search, and again after it if that has changed it."""
    for _ in range(3):
        parts, theta = problem.parts.reordered(_order(problem, theta), theta)
        problem = problem.of(parts)
        maximum = restrained_as_needed(problem, partial(_searched, problem, theta))
        if _order(problem, theta := maximum.theta) == list(range(parts.count)):
            break
    return problem, maximum


def _searched(problem: Mixed, start: Floats, restraint: Restraint) -> Maximum:
    maximum = Search(problem, start, restraint).finish()
    if collapsed(problem, maximum.theta):
        raise all_collapsed(problem.parts.count)
    return maximum


def _order(problem: Mixed, theta: Floats) -> list[int]:
    """By the average fitted median, and where that is the same, by the spread."""
    some = np.unique(np.linspace(0, problem.design.rows - 1, 300).astype(np.intp))
    etas, keys = problem.design.predict(theta)[:, some], []
    weights = None if problem.parts.weights is None else problem.parts.weights[some]
    for k, likelihood in enumerate(problem.likelihoods):
        parameters = [*likelihood.parameters(problem.parts.etas_of(k, list(etas))), *likelihood.observed[some].known]
        keys.append(_typical(likelihood, [np.atleast_1d(own) for own in parameters], weights))
    return sorted(range(len(keys)), key=keys.__getitem__)


def _typical(likelihood: Likelihood, parameters: list[Floats], weights: Floats | None) -> tuple[float, ...]:
    law = likelihood.law
    if likelihood.truncation:
        law = Truncated(law, *(float(end[0]) for end in likelihood.truncation))
    columns = [own[:1, None] if (own == own[0]).all() else own[:, None] for own in parameters]
    low, median, high = (
        float(np.average(own, weights=weights if own.size > 1 else None)) for own in law.quantile(_PLACES, *columns).T
    )
    # The medians of counts often tie.
    return float(f"{median + likelihood.origin:.12g}"), high - low, *(float(own.mean()) for own in parameters)
