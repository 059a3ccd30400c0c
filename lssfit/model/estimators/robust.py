"""A fit in which no row has more than a bounded influence (Rigby and Stasinopoulos's weights, from a trimmed start)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from lssfit.errors import FitError
from lssfit.fitting.design import Design
from lssfit.fitting.estimators.terms import row_weights
from lssfit.fitting.maximise import maximise
from lssfit.fitting.maximum import Maximum
from lssfit.fitting.observed import Observed
from lssfit.fitting.problem import OneFamily
from lssfit.model.distribution import Distribution, Single
from lssfit.model.estimator_spec import MOST_LISTED_ROWS, EstimatorReport
from lssfit.model.placement import place
from lssfit.model.sample import Sample
from lssfit.numerics.arrays import Floats, Mask

_TRUSTED_SHARE = 0.75
_TRIMMING_ROUNDS, _MOST_ROUNDS = 12, 30
_SETTLED = 1e-3  # in residuals


@dataclass(frozen=True, eq=False)
class Standing:
    """How far out each row lies in its fitted distribution."""

    residuals: Floats
    size: float

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, distribution: Distribution, sample: Sample) -> Standing:
        """Where the cdf has a step, its end nearer the centre counts. A count next to the median is never far out."""
        seen, support = sample.observed, sample.response.law.support
        placed = place(distribution, support, Observed(seen.y, seen.trials))
        residuals = np.clip(0, np.nan_to_num(placed.score(0.0), nan=-np.inf), placed.score(-np.inf))[:, 0]
        if support.whole:
            residuals[np.abs(seen.y - distribution.quantile(np.array([[0.5]]))[:, 0]) <= 1] = 0
        return cls(residuals, max(sample.size, 10))

    @property
    def bound(self) -> float:
        return -float(special.ndtri(1 / (2 * self.size)))

    @property
    def set_aside(self) -> Mask:
        return np.abs(self.residuals) > -special.ndtri(1 / (5 * self.size))

    @property
    def beyond(self) -> Mask:
        return np.abs(self.residuals) > self.bound

    @property
    def weights(self) -> Floats:
        """The share of its residual that a row keeps."""
        return np.where(self.set_aside, 0, self.bound / np.maximum(np.abs(self.residuals), self.bound))


def fit_robustly(problem: OneFamily, sample: Sample) -> tuple[OneFamily, Maximum, EstimatorReport]:
    plain = maximise(problem)
    simple, fit = _with_shapes_held(problem, plain), _Fit(problem, plain, sample)
    # Outliers mask each other in the plain fit, most of all through its shapes, which trimmed tails mislead too.
    trimmed = _trimmed(simple, fit)
    fit = _released(problem, trimmed if simple is problem else _released(simple, trimmed))
    log_likelihood = problem.survey(fit.maximum.theta).log_likelihood
    standing, survey = fit.standing, replace(fit.maximum.survey, log_likelihood=log_likelihood)
    if not np.isfinite(log_likelihood):
        detail = (
            "The robust fit finds some response impossible, so it has no deviance. Choose a family with longer tails."
        )
        raise FitError("not_converged", detail)
    report = EstimatorReport(
        kind="robust",
        set_aside=sample.rows.numbering[standing.set_aside][:MOST_LISTED_ROWS].tolist(),
        n_set_aside=int(standing.set_aside.sum()),
        n_pulled_in=int((standing.beyond & ~standing.set_aside).sum()),
    )
    return fit.problem, replace(fit.maximum, survey=survey), report


class _Fit:
    def __init__(self, problem: OneFamily, maximum: Maximum, sample: Sample) -> None:
        self.problem, self.maximum, self._sample = problem, maximum, sample
        likelihood, etas = problem.likelihood, problem.design.compact_predictors(maximum.theta)
        self._distribution = Single(sample.response.law, likelihood.columns(etas))
        self.standing = Standing.of(self._distribution, sample)
        self._near = None if maximum.is_stuck else likelihood.by_name(etas)

    def refitted(self, problem: OneFamily, left_out: Mask, pulled_in: Mask) -> _Fit:
        likelihood, y = problem.likelihood, problem.likelihood.observed.y.copy()
        # A row of no weight must still have a finite likelihood, so it moves to its median.
        if (rows := np.flatnonzero(left_out | pulled_in)).size:
            scores = np.where(left_out, 0, np.sign(self.standing.residuals) * self.standing.bound)[rows, None]
            y[rows] = self._distribution.take(rows).quantile(special.ndtr(scores))[:, 0] - likelihood.origin
        weights = row_weights(likelihood) * ~left_out if left_out.any() else likelihood.weights
        changed = replace(
            problem, likelihood=replace(likelihood, observed=replace(likelihood.observed, y=y), weights=weights)
        )
        near = self._near if self._near and self._near.keys() >= {*likelihood.free} else None
        return _Fit(changed, maximise(changed, near), self._sample)


def _with_shapes_held(problem: OneFamily, plain: Maximum) -> OneFamily:
    likelihood, design = problem.likelihood, problem.design
    count = sum(name in ("mu", "sigma") for name in likelihood.free)
    if count in (0, len(likelihood.free)):
        return problem
    etas = design.predict(plain.start)
    values = dict(zip(likelihood.family.parameters, likelihood.parameters(list(np.median(etas, axis=1))), strict=True))
    held = replace(
        likelihood, fixed={**likelihood.fixed, **{name: float(values[name]) for name in likelihood.free[count:]}}
    )
    return replace(problem, likelihood=held, design=Design(design.predictors[:count], design.rows))


def _trimmed(problem: OneFamily, fit: _Fit) -> _Fit:
    weights = row_weights(problem.likelihood)
    before = nothing = np.full(weights.size, False)
    for _ in range(_TRIMMING_ROUNDS):
        sizes = np.abs(fit.standing.residuals)
        left_out = sizes > np.quantile(sizes, _TRUSTED_SHARE, weights=weights, method="inverted_cdf")
        if np.count_nonzero(left_out != before) <= weights.size // 100 and before is not nothing:
            break
        try:
            fit, before = fit.refitted(problem, left_out, nothing), left_out
        except FitError:  # What is left is too few rows, or all tied.
            break
    return fit


def _released(problem: OneFamily, fit: _Fit) -> _Fit:
    """A row on a threshold can go in and out for ever. Once a state repeats, such a row stays in."""
    seen, spared = set[bytes](), np.full(problem.design.rows, False)
    for _ in range(_MOST_ROUNDS):
        before = fit.standing
        fit = fit.refitted(problem, before.set_aside & ~spared, before.beyond)
        changed = (fit.standing.set_aside != before.set_aside) & ~spared
        moved = np.abs(fit.standing.residuals - before.residuals)[~before.beyond].mean()
        if not changed.any() and moved < _SETTLED:
            return fit
        if (state := np.packbits(fit.standing.set_aside).tobytes()) in seen:
            spared |= changed
        seen.add(state)
    if moved < 30 * _SETTLED:
        return fit
    raise FitError("not_converged", "The robust fit did not settle on which rows to set aside. Choose a simpler model.")
