"""Short climbs from many starts, of which only the promising go on."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.failures import no_start
from lssfit.fitting.mixture.collapse import collapsed
from lssfit.fitting.mixture.problem import Mixed
from lssfit.fitting.mixture.starts import common_start, memberships, splits
from lssfit.fitting.mixture.subsample import subsample
from lssfit.fitting.newton import Climb, Outcome
from lssfit.fitting.search import Search
from lssfit.numerics.arrays import Floats
from lssfit.progress import part_of, unreported

_ROUNDING = 0.05  # of a cusp, in sds
_M_STEPS, _M_STEP_PER_ROW = 6, 0.1
_ROUNDS = (3, 3, 4, 6, 10, 15)  # of iterations
_LEVEL, _SAME = 0.02, 0.05  # of deviance
_NEAR = 25.0  # of deviance below a maximum
_FOR_THE_LEADER = 10
_EARLY_DOUBT = 50.0  # of log-likelihood: after one round, only a climb this far behind is given up
_FROM_SUBSAMPLE = 3
_STARTS_FOR_FEWER = 10


def screened(problem: Mixed, starts: int, seed: int) -> tuple[list[Climb], float]:
    """Different maxima that have not collapsed, the highest first, and then climbs that were given up.

    Also the height of a component fewer, if that is known and can be compared.
    """
    if some := subsample(problem.parts, seed):
        with suppress(FitError):
            best = screened(replace(problem.of(some), report=part_of(problem.report, 0, 0.2)), starts, seed)[0]
            thetas = [own.theta for own in best[:_FROM_SUBSAMPLE]]
            if thetas and (found := _raced(problem, _climb(problem, thetas[0]), thetas)):
                return found, -np.inf
    theta, scores = common_start(problem.parts)
    common, thetas, floor = _climb(problem, theta), [], -np.inf
    divisions = memberships(problem.parts, scores, starts, seed)
    if problem.parts.count > 2 and len(set(problem.likelihoods)) == 1:
        fewer = replace(problem.of(replace(problem.parts, components=problem.parts.components[1:])), report=unreported)
        with suppress(FitError):
            for smaller in screened(fewer, min(starts, _STARTS_FOR_FEWER), seed)[0][:1]:
                splitting = splits(problem.parts, fewer.exact.posterior(smaller.theta), scores)
                divisions, floor = (
                    itertools.chain(splitting, divisions),
                    floor if common.penalty.pieces else smaller.height,
                )
    for shares in divisions:
        step = replace(problem.objective(_ROUNDING, expected=True), memberships=shares)
        with suppress(FitError):
            if local := step.expand(theta):
                climb = replace(common, objective=step, local=local)
                _advance(climb, _M_STEPS, _M_STEP_PER_ROW * problem.design.rows)
                thetas.append(climb.theta)
        problem.report(min(0.3 * len(thetas) / starts, 0.3))
    if not thetas:
        raise no_start()
    return _raced(problem, common, thetas), floor


def _climb(problem: Mixed, theta: Floats) -> Climb:
    """Its copies share its penalty, so that their heights can be compared."""
    climb = Search(replace(problem, report=unreported), theta).climb
    climb.objective = problem.objective(_ROUNDING, expected=True)
    return climb


def _raced(problem: Mixed, common: Climb, thetas: list[Floats]) -> list[Climb]:
    waiting = [replace(common, local=local) for theta in thetas if (local := common.objective.expand(theta))]
    arrived: list[Climb] = []
    while waiting and not arrived:
        climbs, waiting = waiting, []
        for number, iterations in enumerate(_ROUNDS, 1):
            going = []
            for place, climb in enumerate(sorted(climbs, key=lambda own: -own.height)):
                with suppress(FitError):
                    # The leader goes further, so that the others have a maximum to be judged by.
                    before, most = climb.height, iterations if place or arrived else max(iterations, _FOR_THE_LEADER)
                    if not (_advance(climb, most, _LEVEL, arrived) or number == len(_ROUNDS)):
                        going.append((climb, climb.height - before))
                    elif not (_is_bound_for(climb, arrived) or collapsed(problem, climb.theta)):
                        arrived.append(climb)
            best, climbs = max((own.height for own in arrived), default=-np.inf), []
            for climb, gain in going:
                hope = climb.height + 3 * gain + 2 * climb.decrement * problem.mean_weight
                hope += _EARLY_DOUBT * problem.mean_weight if number == 1 else 0
                (climbs if hope > best else waiting).append(climb)
            problem.report(0.3 + 0.7 * number / len(_ROUNDS))
    return sorted(arrived, key=lambda own: -own.height) + sorted(waiting, key=lambda own: -own.height)


def _advance(climb: Climb, iterations: int, level: float, arrived: Sequence[Climb] = ()) -> bool:
    """Whether it has come to rest, or is on its way to a maximum that is known."""
    return any(
        climb.iterate(tune=False) is not Outcome.UNFINISHED or climb.decrement < level or _is_bound_for(climb, arrived)
        for _ in range(iterations)
    )


def _is_bound_for(climb: Climb, arrived: Sequence[Climb]) -> bool:
    """It is if a quadratic about a known maximum explains its height."""
    unit = climb.objective.mean_weight
    for own in arrived:
        short, change = 2 * (own.height - climb.height) / unit, climb.theta - own.theta
        if abs(short) < _SAME and climb.decrement < _LEVEL:
            return True
        expected = (own.local.curvature.quadratic(change) + own.penalty.precision @ change**2) / unit
        if 0 < expected < _NEAR and abs(short - expected) < 0.3 * expected + _SAME:
            return True
    return False
