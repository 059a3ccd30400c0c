"""The lasso and boosting: formulas as groups of standardised columns, and back."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from lssfit.errors import Notice
from lssfit.fitting.estimators.boosting import MOST_STEPS, Boosted, boost
from lssfit.fitting.estimators.lasso import lasso
from lssfit.fitting.estimators.terms import Terms, row_weights
from lssfit.formula.layout import INTERCEPT, Layout, learn_layout
from lssfit.formula.rows import Rows
from lssfit.model.estimator_spec import Boosting, EstimatorReport, Lasso, PathPoint
from lssfit.model.estimators.outcome import Outcome, deviance_at
from lssfit.model.plan import Plan
from lssfit.model.sample import Sample
from lssfit.model.stored import StoredPredictor, StoredSmooth
from lssfit.model.summary import SmoothSummary
from lssfit.numerics.arrays import Floats
from lssfit.numerics.blocks import Penalised
from lssfit.progress import Report

_ROUNDING = 64 * np.finfo(float).eps
_LEARNER_DF, _LEAST_KEPT = 2.0, 2e-3


def fit_by_selection(plan: Plan, sample: Sample, estimator: Lasso | Boosting, report: Report) -> Outcome:
    likelihood, seed = sample.likelihood(centred=True), plan.spec.seed
    shares = row_weights(likelihood) / row_weights(likelihood).sum()
    by_formula = {
        formula: _Grouped.of(learn_layout(formula, sample.rows, plan.limits.max_formula_columns), sample.rows, shares)
        for formula in set(plan.formulas.values())
    }
    grouped = {name: by_formula[formula] for name, formula in plan.formulas.items()}
    terms = [own.terms for own in grouped.values()]
    if isinstance(estimator, Lasso):
        folds = estimator.folds if estimator.tuning == "cross_validation" else None
        chosen = lasso(likelihood, terms, sample.size, estimator.penalty, folds, seed, report, relax=estimator.relax)
    else:
        chosen = boost(likelihood, terms, estimator.steps, estimator.rate, estimator.folds, seed, report)
    fitted = list(zip(grouped.items(), chosen.coefficients, strict=True))
    etas = np.array([beta @ own.terms.columns + own.terms.offset for (_, own), beta in fitted])
    smooths, importance, warnings = dict[str, list[SmoothSummary]](), None, list[Notice]()
    if isinstance(chosen, Boosted) and isinstance(estimator, Boosting):
        each = list(zip(grouped.items(), chosen.gains, chosen.turns, strict=True))
        smooths = {name: own.smooths(turns, estimator.rate) for (name, own), _, turns in each}
        total = sum(own.sum() for own in chosen.gains)
        importance = {name: own.by_term(gains / (total or 1)) for (name, own), gains, _ in each}
        if chosen.at == MOST_STEPS and not estimator.steps:
            message = f"Boosting was still gaining after {MOST_STEPS:,} steps. Raise `rate`, or give `steps`."
            warnings.append(Notice(code="boosting_unfinished", message=message))
    return Outcome(
        {name: own.stored(beta, likelihood.origin * (name == "mu")) for (name, own), beta in fitted},
        smooths,
        likelihood,
        etas,
        deviance_at(etas, likelihood, sample),
        chosen.iterations,
        EstimatorReport(
            kind=estimator.kind,
            chosen=chosen.at,
            path=[PathPoint(at=at, criterion=value) for at, value in chosen.path],
            selected={name: list(own.by_term(own.terms.by_group(np.abs(beta)))) for (name, own), beta in fitted},
            importance=importance,
        ),
        tuple(warnings),
    )


@dataclass(frozen=True, eq=False)
class _Group:
    term: str
    columns: Floats
    transform: Floats  # from its coefficients to the stored ones
    place: slice | int  # among the layout's columns, or its smooths
    kept: Floats
    means: Floats | float = 0.0  # What centring took from a smooth's columns.


@dataclass(frozen=True, eq=False)
class _Grouped:
    layout: Layout
    centres: Floats
    groups: list[_Group]
    terms: Terms

    @classmethod
    def of(cls, layout: Layout, rows: Rows, shares: Floats) -> _Grouped:
        """A term that is constant, or a column that repeats others of its term, has nothing to offer and stays at 0."""
        matrix, start = layout.matrix(rows), 1
        centres = np.append(0, matrix[1:] @ shares)
        groups = [_Group(INTERCEPT, matrix[:1], np.eye(1), slice(1), np.ones(1))]
        for term, columns in itertools.groupby(term for term, _ in layout.columns[1:]):
            place = slice(start, start := start + len(list(columns)))
            centred = matrix[place] - centres[place, None]
            transform = _orthonormalising(centred, centres[place], shares)
            groups.append(_Group(term, transform.T @ centred, transform, place, np.ones(transform.shape[1])))
        groups += [_learner(own.label, k, own.penalised(rows), shares) for k, own in enumerate(layout.smooths)]
        groups = [own for own in groups if own.kept.size]
        sizes, kept = np.array([own.kept.size for own in groups]), np.concatenate([own.kept for own in groups])
        terms = Terms(np.vstack([own.columns for own in groups]), sizes, kept, layout.offset(rows))
        return cls(layout, centres, groups, terms)

    def by_term(self, values: Floats) -> dict[str, float]:
        """The sums that are not 0, largest first, from a value for each group."""
        sums: dict[str, float] = {}
        for group, value in zip(self.groups[1:], values[1:].tolist(), strict=True):
            sums[group.term] = sums.get(group.term, 0) + value
        return {term: sums[term] for term in sorted(sums, key=lambda term: -sums[term]) if sums[term]}

    def smooths(self, turns: Floats, rate: float) -> list[SmoothSummary]:
        """The trace of a smoother that is applied so many times to what it left."""
        df = {
            own.place: float((1 - (1 - rate * own.kept) ** count).sum())
            for own, count in zip(self.groups, turns, strict=True)
            if isinstance(own.place, int)
        }
        return [SmoothSummary(name=own.name, df=df.get(k, 0)) for k, own in enumerate(self.layout.smooths)]

    def stored(self, beta: Floats, origin: float) -> StoredPredictor:
        linear, smooths = np.zeros(self.centres.size), [np.zeros(own.size) for own in self.layout.splines]
        for group, own in zip(self.groups, np.split(beta, self.terms.starts[1:]), strict=True):
            if isinstance(group.place, int):
                smooths[group.place] = group.transform @ own
                origin -= float(np.sum(group.means * own))
            else:
                linear[group.place] = group.transform @ own
        linear[0] += origin
        fitted = [StoredSmooth(coefficients=own.tolist()) for own in smooths]
        return StoredPredictor(
            layout=self.layout, centres=self.centres.tolist(), coefficients=linear.tolist(), smooths=fitted
        )


def _orthonormalising(centred: Floats, centres: Floats, shares: Floats) -> Floats:
    gram = (centred * shares) @ centred.T
    sds = np.sqrt(gram.diagonal())
    scales = np.where(sds > _ROUNDING * np.abs(centres), 1 / sds, 0)
    values, vectors = np.linalg.eigh(gram * np.outer(scales, scales))
    return scales[:, None] * vectors[:, values > 1e-10] / np.sqrt(values[values > 1e-10])


def _learner(term: str, place: int, smooth: Penalised, shares: Floats) -> _Group:
    """A stiff smoother of a spline's bends, so that it has little advantage over a line."""
    assert smooth.transform is not None
    mass, kept = smooth.mass, np.ones(smooth.mass.size)
    if mass.size > (df := smooth.df or _LEARNER_DF):
        log_penalty = brentq(lambda own: (mass / (mass + np.exp(own))).sum() - df, *np.log(mass[[0, -1]] * [1e-9, 1e9]))
        kept = mass / (mass + np.exp(log_penalty))
    transform, kept = smooth.transform[:, kept > _LEAST_KEPT], kept[kept > _LEAST_KEPT]
    columns = np.zeros((kept.size, shares.size))
    for column, coefficients in zip(columns, np.ascontiguousarray(transform.T), strict=True):
        smooth.block.multiply(coefficients, 0, column)
    means = columns @ shares
    sds = np.sqrt((columns - means[:, None]) ** 2 @ shares)
    return _Group(term, (columns - means[:, None]) / sds[:, None], transform / sds, place, kept, means / sds)
