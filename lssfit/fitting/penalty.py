"""The penalty, and the choice of its smoothing parameters by Fellner-Schall updates (Wood and Fasiolo, 2017).

Smoothing and effective df use each parameter's own information, without the blocks between parameters. Those have
expectations that are small or zero, but where a coefficient rests on few rows their observed values make the matrix
indefinite and the df negative.
"""

import numpy as np

from lssfit.fitting.design import Design
from lssfit.fitting.objective import Local
from lssfit.numerics.arrays import Floats
from lssfit.numerics.curvature import Curvature, Factor

_DF_TOLERANCE = 2e-3
_FIXED_DF_TOLERANCE = 1e-5
_LONGEST_MOVE = 3.0
_FADED_DF = 0.3
_MOST_UPDATES = 12
_PATIENCE = 25


class Penalty:
    """½ Σ precision × (theta − centre)², with one precision, exp(rho), for all the coordinates of a smooth."""

    def __init__(self, design: Design, start: Local, tether: Floats, restraint: float, rho: Floats | None) -> None:
        """`tether` is, for each predictor, the precision that ties its unpenalised coefficients to their start.

        `restraint` is the least penalty on automatic smooths outside mu, relative to a stiff one. `rho` is the
        smoothing of a nearby fit, to start from.
        """
        self.pieces = [piece for piece in design.pieces if piece.smooth and piece.smooth.mass.size]
        smooths = [piece.smooth for piece in self.pieces if piece.smooth]
        self._owner, self._kin = design.owner, design.kin
        self._predictors = np.array([piece.predictor for piece in self.pieces], dtype=np.intp)
        self._sizes = np.array([smooth.mass.size for smooth in smooths], dtype=np.intp)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._penalised = np.concatenate([np.arange(design.size)[piece.own] for piece in self.pieces] or [self._sizes])
        self._wanted_df = np.array([smooth.df for smooth in smooths], dtype=float)
        self._automatic = np.isnan(self._wanted_df)
        self._log_total_mass = np.log([smooth.mass.sum() for smooth in smooths])
        self._tether = tether[design.owner]
        self.centre = start.theta.copy()
        self.centre[self._penalised] = 0

        # Only mu's smooths have a rough fit to start from. The others stay stiff until the fit is near.
        located = design.located[self._predictors]
        stiff = np.log([smooth.stiff for smooth in smooths])
        self._floor = np.where(self._automatic & ~located, stiff + np.log(restraint), -np.inf)
        supple = np.log([smooth.supple for smooth in smooths])
        usual = np.maximum(np.where(located, supple, stiff), self._floor) + self._log_information(start)
        self._set(usual if rho is None or restraint else rho)
        self.has_arrived = False
        """Whether the last tuning reached the best smoothing for its quadratic."""
        self._rounds, self.is_moving, self._began_near = 0, False, rho is not None
        self._reach = np.full(len(self.pieces), _LONGEST_MOVE)
        self._last_move = np.zeros(len(self.pieces))

    def retie(self, tether: Floats) -> None:
        self._tether = tether[self._owner]
        self._set(self.rho)

    def value(self, theta: Floats) -> float:
        return 0.5 * float(self.precision @ (theta - self.centre) ** 2)

    def gradient(self, local: Local) -> Floats:
        """Of the penalised log-likelihood."""
        return local.gradient - self.precision * (local.theta - self.centre)

    def df(self, factor: Factor) -> Floats:
        """The effective degrees of freedom of each of `pieces`."""
        return self._by_smooth(self._kept(factor))

    def tune(self, local: Local) -> bool:
        """Chooses the smoothing on the local quadratic, and says whether it was right already."""
        curvature = local.curvature.loosened(self._kin, 0)
        factor = curvature.factorise(self.precision)
        if factor is None:
            self.has_arrived = False
            return False
        self._rounds += 1
        origin, information = self.rho, self._log_information(local)
        ceiling = self._log_total_mass + information + 12
        floor = np.maximum(self._floor + information, ceiling - 45)
        # A term that is next to nothing, and fades out or comes back, would otherwise take a pass for each stride.
        df = self.df(factor)
        fading = (self._last_move > 0.99 * _LONGEST_MOVE) & (df < _FADED_DF)
        harmless = np.where((df > 0) & (self._reach == _LONGEST_MOVE), np.log(_FADED_DF / df), 0)
        lowest = np.maximum(origin - np.maximum(self._reach, harmless), np.minimum(origin, floor))
        highest = np.minimum(
            origin + self._reach * np.where(fading | self._began_near, 5, 1), np.maximum(origin, ceiling)
        )
        tolerance = np.where(self._automatic, _DF_TOLERANCE, _FIXED_DF_TOLERANCE)
        gain: Floats = np.ones(origin.size)
        previous, self.has_arrived = None, False
        for _ in range(_MOST_UPDATES):
            pull, sensitivity = self._pull(local, factor)
            if previous:
                gain = _secant_gain(gain, self.rho - previous[0], pull - previous[1])
            move = np.clip(self.rho + gain * pull, lowest, highest) - self.rho
            # A very stiff term hardly responds, so a pull towards more freedom counts whatever its effect so far.
            if (np.abs(move) * sensitivity < tolerance).all() and (move > -0.05).all():
                reined = ((self.rho >= highest) & (highest < ceiling)) | ((self.rho <= lowest) & (lowest > floor))
                self.has_arrived = bool(self._automatic.all() and not reined.any())
                break
            previous = self.rho, pull
            if not (moved := self._move(move, curvature)):
                break
            factor = moved
        self._rein_in(self.rho - origin)
        self.is_moving = previous is not None
        return previous is None

    def _pull(self, local: Local, factor: Factor) -> tuple[Floats, Floats]:
        """The change in each rho that the update asks for, and roughly the df that a unit change is worth."""
        kept = self._kept(factor)
        df = self._by_smooth(kept)
        theta = (local.theta + factor.solve(self.gradient(local)))[self._penalised]
        wanted = np.where(self._automatic, np.exp(self.rho) * self._by_smooth(theta**2), self._wanted_df)
        pull = np.log(np.maximum(df, 1e-300) / np.maximum(wanted, 1e-300))
        # The df are negative where the observed information is, and only a stronger penalty mends that.
        pull = np.where(df > 0, pull, 1.0)
        return pull, self._by_smooth(np.abs(kept * (1 - kept)))

    def _move(self, move: Floats, curvature: Curvature) -> Factor | None:
        """Goes as far as the system stays positive definite."""
        origin = self.rho
        for share in (1, 0.3, 0):
            self._set(origin + np.where(move < 0, share * move, move))
            if factor := curvature.factorise(self.precision):
                return factor
        self._set(origin)
        return None

    def _rein_in(self, move: Floats) -> None:
        """Each quadratic has its own best smoothing, and the choice can swing between them for ever unless damped."""
        swung = (move * self._last_move < 0) & (np.abs(move) > 0.5 * np.abs(self._last_move))
        self._reach = np.where(swung & self._automatic & (self._rounds > 4), np.abs(move) / 2, self._reach)
        if self._rounds > _PATIENCE:
            self._reach *= 0.7
        self._last_move = np.where(move == 0, self._last_move, move)

    def _set(self, rho: Floats) -> None:
        self.rho = rho
        self.precision = self._tether.copy()
        self.precision[self._penalised] = np.repeat(np.exp(rho), self._sizes)

    def _kept(self, factor: Factor) -> Floats:
        return (1 - self.precision * factor.inverse_diagonal)[self._penalised]

    def _by_smooth(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts) if self.pieces else values

    def _log_information(self, local: Local) -> Floats:
        return np.log(np.maximum(local.row_information[self._predictors], 1e-300))


def _secant_gain(gain: Floats, moved: Floats, pull_change: Floats) -> Floats:
    """Plain updates crawl where a term fades out. The secant through the last two says how much further to go."""
    secant = np.where(moved * pull_change < 0, -moved / pull_change, np.inf)
    return np.where(moved == 0, gain, np.clip(secant, 0.5, 4 * gain))
