"""Follows a curved ridge, along which Newton's method only creeps."""

from collections import deque
from dataclasses import replace

import numpy as np

from lssfit.fitting.newton import Climb, Outcome
from lssfit.numerics.arrays import Floats

WINDOW = 12
_CORRECTIONS = 5


class Trail:
    """The last few points of a climb."""

    def __init__(self) -> None:
        self._points: deque[Floats] = deque(maxlen=WINDOW + 1)
        self._heights: deque[float] = deque(maxlen=WINDOW + 1)
        self._reach = 3.0

    def add(self, climb: Climb) -> None:
        self._points.append(climb.local.theta)
        self._heights.append(climb.height)

    def gain(self, climb: Climb) -> float:
        return float(np.ptp([*self._heights, climb.height]))

    def move(self, climb: Climb) -> Floats:
        return climb.local.theta - self._points[0]

    def leap(self, climb: Climb) -> None:
        """Continues the trail as a parabola and climbs back on to the ridge, for as long as that leads higher."""
        path = [self._points[0], self._points[WINDOW // 2], climb.local.theta]
        for _ in range(8):
            landed = self._landing(climb, _continued(path, climb.objective.design.mass, self._reach))
            if landed is None:
                self._reach = max(self._reach / 3, 0.3)
                return
            gain, climb.local = landed.height - climb.height, landed.local
            if gain < 1e-5 * climb.objective.mean_weight:
                return
            path, self._reach = [*path[1:], landed.local.theta], min(1.5 * self._reach, 3)

    @staticmethod
    def _landing(climb: Climb, theta: Floats) -> Climb | None:
        change = theta - climb.local.theta
        local = climb.objective.expand(climb.local.theta + change * climb.allowed_share(change))
        if local is None:
            return None
        trial = replace(climb, local=local)
        for _ in range(_CORRECTIONS):
            if trial.iterate(tune=False) is not Outcome.UNFINISHED:
                break
        return trial if trial.height > climb.height else None


def _continued(path: list[Floats], mass: Floats, reach: float) -> Floats:
    """`reach` times the last leg further along the parabola through three points."""
    legs = np.diff(path, axis=0)
    first, second = np.sqrt(legs**2 @ mass)
    slope, ahead = legs[1] / second, reach * second
    return path[2] + ahead * (slope + (slope - legs[0] / first) * (ahead + second) / (first + second))
