"""One search for the maximum: Newton's method, and the ways on where a cusp, a limit or an edge stalls it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from lssfit.errors import FitError
from lssfit.families.links import LOG
from lssfit.fitting.failures import EdgeError, no_start, not_level, unbounded
from lssfit.fitting.likelihood import LARGEST_LOG
from lssfit.fitting.maximum import Maximum, Restraint
from lssfit.fitting.newton import Climb, Outcome
from lssfit.fitting.penalty import Penalty
from lssfit.fitting.problem import Problem
from lssfit.fitting.ridges import WINDOW, Trail
from lssfit.fitting.survey import SPIKE, Survey
from lssfit.numerics.arrays import Floats
from lssfit.numerics.curvature import Curvature, Factor

_MOST_ITERATIONS = 400
_DRIFT, _FAR = 0.02, 4.0  # in units of a predictor: over the last iterations, and since the start
_LEVEL_GAIN = 2e-3
# An edge comes to rest on the end of an interval, where differences see a slope that is not there.
_LEVEL_AT_A_KINK = 0.1
_SUSPECT_SPIKE = 1e5  # Enough to explain a failure, though not to cause one.
# Widths to which a cusp is rounded: the first serves mild cusps, and the ladder those on which that stalls.
_HAIRLINE = 1e-5
_CUSP_LADDER = (0.1, 0.03, 0.01, 2e-3, 3e-4, 3e-5)
_NEEDLE = 0.3  # of log-density
# The precision of a prior far too weak to move an estimate. It gives a maximum to a likelihood that only levels off.
_TETHER = 1e-8
_FIRMER_TETHER = 1e-4  # Where the likelihood is level all along a curve, rounding can outweigh the other.
_HOLD_PER_ROW = 0.2  # Overfitting grows with the rows, so the prior against it must too.
_EDGE_LADDER = (3, 0.6, 0.1, 2e-2, 3e-3, 3e-4, 1e-5)
_LAST_STAGES = 3  # The very last can be finer than rounding allows, with next to nothing left to gain.
_HOPELESS = 0.06  # per row: more than the likelihood can gain on the last stretch to a limit


class Search:
    def __init__(self, problem: Problem, start: Floats, restraint: Restraint | None = None) -> None:
        self._problem, self._design, self._restraint = problem, problem.design, restraint or Restraint()
        self._objective = problem.objective(_HAIRLINE, expected=True)
        if (local := self._objective.expand(start)) is None:
            raise no_start()
        self._start, self._units = local, problem.units(start)
        self._parameters = [role.parameter for role in problem.roles]
        self.climb = self._fresh_climb()

    def finish(self) -> Maximum:
        done, found = self._run(stop_at_trouble=True), self._look_for_edge()
        if found.at_cusp and not (done or found.at_edge):
            done, found = self._sharpen_cusp(), self._look_for_edge()
        if found.at_edge:
            self.climb = self._fresh_climb()
            done, found = self._approach_edge(found.at_edge, cusp=found.at_cusp), self._look()
            if found.at_cusp and not done:
                done, found = self._sharpen_cusp(), self._look()
        elif done:
            found = self._try_limits(found)
        if not done and self.climb.decrement < _LEVEL_GAIN:
            self.climb.penalty.retie(self._tether(_FIRMER_TETHER))
            done, found = self._run(), self._look()
        if not done:
            raise not_level(self._problem, self.climb, self._look(_SUSPECT_SPIKE))
        climb, penalty = self.climb, self.climb.penalty
        df = penalty.df(self.own_factor()) if penalty.pieces else penalty.rho
        smooths = dict(zip(penalty.pieces, zip(df.tolist(), np.exp(penalty.rho).tolist(), strict=True), strict=True))
        factor = self._factor(climb.local.curvature)
        return Maximum(
            climb.theta,
            factor,
            found,
            smooths,
            self._restraint,
            self._units,
            penalty.centre,
            climb.iterations,
            climb.drift,
        )

    def own_factor(self) -> Factor:
        """Of each parameter's own penalised information, where the search stands."""
        return self._factor(self.climb.local.curvature.loosened(self._design.kin, 0))

    def _factor(self, curvature: Curvature) -> Factor:
        return curvature.factorise(self.climb.penalty.precision) or self.climb.damped(curvature)

    def _fresh_climb(self) -> Climb:
        held = np.isin(self._problem.names, self._restraint.held)
        tether = self._tether(np.where(held, _HOLD_PER_ROW * self._design.rows, _TETHER))
        penalty = Penalty(self._design, self._start, tether, self._restraint.smoothing, self._problem.smoothing)
        near = self._problem.smoothing is not None
        return Climb(self._objective, penalty, self._start, self._problem.step_units, decrement=0 if near else np.inf)

    def _tether(self, strength: Floats | float) -> Floats:
        return strength * self._problem.mean_weight / self._units**2

    def _run(self, *, tune: bool = True, stop_at_trouble: bool = False) -> bool:
        """Whether it converged, or else levelled off with a parameter at its limit."""
        climb, first, trail = self.climb, self.climb.iterations, Trail()
        climb.drift = {}
        while (done := climb.iterations - first) < _MOST_ITERATIONS:
            if done and done % WINDOW == 0:
                found = self._look()
                if stop_at_trouble and (found.at_edge or (found.at_cusp and (climb.setbacks > 4 or done > 30))):
                    return False
                # A climb that only follows its smoothing is on no ridge.
                if not (found.at_limit or found.at_cusp or climb.penalty.is_moving) or done > WINDOW:
                    trail.leap(climb)
                if trail.gain(climb) / self._problem.mean_weight < _LEVEL_GAIN * (1 + done / 50):
                    drift = self._drifting(trail.move(climb), _DRIFT)
                    if found.at_limit or (drift and done > WINDOW):
                        climb.drift = drift
                        return True
            trail.add(climb)
            outcome = climb.iterate(tune=tune)
            self._problem.report(climb.progress)
            if outcome is not Outcome.UNFINISHED:
                return outcome is Outcome.CONVERGED or self._is_stuck_at_a_limit()
        return False

    def _is_stuck_at_a_limit(self) -> bool:
        """Either nothing is left to gain, or a parameter has reached the end of what a double can hold."""
        drift, found = self._drifting(self.climb.theta - self._start.theta, _FAR), self._look()
        self.climb.drift = drift
        logged = [role.name for role in self._problem.roles if role.name in drift and role.parameter.link is LOG]
        sizes = np.abs(np.log([found.ranges[name] for name in logged]))
        tolerance = _LEVEL_AT_A_KINK if self._problem.likelihoods[0].has_intervals else _LEVEL_GAIN
        level = self.climb.decrement < tolerance and bool(found.at_limit or drift)
        return level or bool((sizes > LARGEST_LOG - 1).any())

    def _drifting(self, move: Floats, least: float) -> dict[str, bool]:
        """The parameters that this move changes by a good deal, and whether upwards."""
        drift = {}
        for k, name in enumerate(self._problem.names):
            own = self._design.linear(k).own
            change = self._design.predictors[k].linear.columns.T @ move[own]
            if abs(furthest := change[np.abs(change).argmax()]) > least * self._units[k]:
                drift[name] = bool(furthest > 0)
        return drift

    def _approach_edge(self, names: list[str], *, cusp: bool) -> bool:
        """Lets these parameters out by stages, as a barrier method would.

        Once the density has a sharp edge that rests on some row, the other parameters can no longer move.
        """
        held = np.isin(self._problem.names, names)
        stages = []
        for strength, width in zip(_EDGE_LADDER, (_CUSP_LADDER[0], *_CUSP_LADDER), strict=True):
            if cusp:
                self._round(width, expected=False)
            self.climb.penalty.retie(self._tether(np.where(held, strength, _TETHER)))
            stages.append(self._run())
        if cusp:
            self._refuse_needle()
        return any(stages[-_LAST_STAGES:])

    def _try_limits(self, found: Survey) -> Survey:
        """Where a constant shape has a maximum well on the way to its limit, keeps whichever of the two is higher."""
        for k, (name, parameter) in enumerate(zip(self._problem.names, self._parameters, strict=True)):
            limit = next((own for own in parameter.limits if own.has_rival(found.ranges[name][0])), None)
            inner = self.climb
            simple = self._design.is_constant(k) and not inner.penalty.pieces
            if not (simple and limit):
                continue
            self.climb = replace(self._fresh_climb(), local=inner.local)
            hopeless = inner.local.value - _HOPELESS * self._design.rows * self._problem.mean_weight
            with suppress(FitError):
                stages = (self._hold(k, limit.nearing(share)) > hopeless for share in (0.1, 0.5, 3))
                if all(stages) and self._approach_edge([name], cusp=found.at_cusp):
                    rival = self._look()
                    if rival.log_likelihood > found.log_likelihood + _LEVEL_GAIN * self._problem.mean_weight:
                        found = rival
                        continue
            self.climb = inner
        return found

    def _hold(self, k: int, value: float) -> float:
        """The highest log-likelihood with a constant parameter tied firmly to a value."""
        column, penalty = self._design.predictors[k].linear.columns[0, 0], self.climb.penalty
        penalty.centre[self._design.linear(k).own] = self._parameters[k].link.apply(value) / column
        penalty.retie(self._tether(np.where(np.arange(self._units.size) == k, self._design.rows, _TETHER)))
        self._run()
        return self.climb.local.value

    def _sharpen_cusp(self) -> bool:
        """Chooses the smoothing with the cusp well rounded, then follows the maximum as the rounding narrows."""
        if self.climb.penalty.pieces:
            self._round(_CUSP_LADDER[0], expected=True)
            self._run()
        before, height = replace(self.climb), self._look().log_likelihood
        done = self._narrow(_CUSP_LADDER)
        if not self.climb.penalty.pieces and self._look().log_likelihood < height - _LEVEL_GAIN:
            self.climb = before  # The wide rounding has led away to a lower maximum.
            done = self._narrow(_CUSP_LADDER[-_LAST_STAGES:])
        self._refuse_needle()
        self._round(_CUSP_LADDER[2], expected=True)  # For the standard errors.
        return done

    def _narrow(self, widths: tuple[float, ...]) -> bool:
        stages = []
        for width in widths:
            self._round(width, expected=False)
            stages.append(self._run(tune=False))
        return any(stages[-_LAST_STAGES:])

    def _refuse_needle(self) -> None:
        """If even the narrowest rounding takes much off the peak, only the rounding has kept the likelihood finite."""
        for likelihood, lows in zip(self._problem.likelihoods, self._look().lowest, strict=True):
            law, lowest = likelihood.law, lows[:, None]
            exact, rounded = (own.log_density(lowest[0], *lowest) for own in (law, law.rounded(_CUSP_LADDER[-1])))
            if exact - rounded > _NEEDLE and list(likelihood.family.parameters)[-1] in likelihood.free:
                self._look(spike=0)

    def _round(self, width: float, *, expected: bool) -> None:
        self.climb.switch_to(self._problem.objective(width, expected=expected))

    def _look_for_edge(self) -> Survey:
        found = self._look()
        if found.at_edge and self.climb.penalty.pieces:
            raise EdgeError(self._problem, found)
        return found

    def _look(self, spike: float = SPIKE) -> Survey:
        found = self._problem.survey(self.climb.theta)
        if not np.isfinite(found.log_likelihood) and self.climb.last_step is not None:  # It crossed an edge.
            self.climb.last_step = None
            return self._look(spike)
        if found.peak > spike:
            raise unbounded(self._problem.row_number(found.peak_row))
        return found
