"""Fits many close variants of one model to the same rows."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lssfit.errors import LssfitError
from lssfit.formula.variables import Formula
from lssfit.model.columns import Built
from lssfit.model.fit import fit_sample
from lssfit.model.fitted import Fitted
from lssfit.model.plan import Plan
from lssfit.model.sample import Sample
from lssfit.numerics.arrays import Floats
from lssfit.progress import Report
from lssfit.studies.parallel import map_on_cores

_SECONDS_WORTH_A_FORK = 0.06


@dataclass(frozen=True)
class Refit:
    deviance: float
    df: float

    @classmethod
    def of(cls, fitted: Fitted) -> Refit:
        return cls(fitted.model.summary.deviance, fitted.model.summary.df)

    def gaic(self, penalty: float) -> float:
        return self.deviance + penalty * self.df


class Neighbourhood:
    """Each variant starts from the central model, and reuses the columns that it has in common with that."""

    def __init__(self, plan: Plan, sample: Sample, before: Neighbourhood | None = None) -> None:
        self._sample, self._kept = sample, dict[tuple[Formula, ...], _Made]()
        made = before._kept.get(_key(plan)) or before._make(plan) if before else _make(plan, sample, {}, None)
        self.fitted, self._seconds, self._near = made.fitted, made.seconds, made.fitted.as_start()
        self._built = {own: made.built[own] for own in plan.formulas.values() if own in made.built}

    def fit(self, plans: Sequence[Plan], cores: int, report: Report) -> list[Refit | LssfitError]:
        quick = self._seconds * len(plans) < _SECONDS_WORTH_A_FORK

        def one(plan: Plan) -> Refit | LssfitError:
            try:
                made = self._make(plan)
            except LssfitError as error:
                return error.with_traceback(None)
            if quick:  # And so small. One of them may be the next centre.
                self._kept[_key(plan)] = made
            return Refit.of(made.fitted)

        return map_on_cores(one, plans, 1 if quick else cores, report)

    def _make(self, plan: Plan) -> _Made:
        return _make(plan, self._sample, dict(self._built), self._near)


@dataclass(frozen=True)
class _Made:
    fitted: Fitted
    built: Built
    seconds: float


def _make(plan: Plan, sample: Sample, built: Built, near: Mapping[str, Floats] | None) -> _Made:
    began = time.perf_counter()
    return _Made(fit_sample(plan, sample, built=built, near=near), built, time.perf_counter() - began)


def _key(plan: Plan) -> tuple[Formula, ...]:
    return tuple(plan.formulas.values())
