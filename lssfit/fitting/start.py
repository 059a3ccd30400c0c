"""Starting values: least squares for mu, then the family's own suggestions from what is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lssfit.fitting.design import Design
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.objective import Objective
from lssfit.numerics.arrays import Floats, Number
from lssfit.numerics.jets import Jet


def starts(design: Design, likelihood: Likelihood) -> Iterator[Floats]:
    """The best guess first. The next, with a constant mu, serves where a link lets the first leave the range."""
    family = likelihood.family
    if "mu" in likelihood.fixed:
        yield _completed(design, likelihood, np.zeros(design.size), np.full(design.rows, likelihood.fixed["mu"]))
        return
    parameter = family.parameters["mu"]
    rough = family.rough_mu(likelihood.y, likelihood.average)
    own = Design(design.predictors[:1], design.rows)
    for constant in (False, True):
        target = parameter.link.apply(np.full(design.rows, likelihood.average(rough)) if constant else rough)
        if not np.isfinite(target).all():
            continue
        fitted = _least_squares(own, target, likelihood.weights)
        theta = np.zeros(design.size)
        for piece in own.pieces:
            theta[(design.piece_of(0, piece.smooth) if piece.smooth else design.linear(0)).own] = fitted[piece.own]
        yield _completed(design, likelihood, theta, parameter.at(own.predict(fitted)[0]))


def predictor_units(design: Design, likelihood: Likelihood, start: Floats) -> Floats:
    """For each predictor, a change in it that is large but not absurd: 1, unless its link has units."""
    units = np.ones(len(likelihood.free))
    for k, name in enumerate(likelihood.free):
        link = likelihood.family.parameters[name].link
        if not link.has_units:
            continue
        size = float(np.linalg.norm(start[design.linear(k).own]))
        if name == "mu":
            rough = link.apply(likelihood.family.rough_mu(likelihood.y, likelihood.average))
            size = float(np.std(rough[np.isfinite(rough)])) or size
        units[k] = size or 1
    return units


def _completed(design: Design, likelihood: Likelihood, theta: Floats, mu: Floats) -> Floats:
    family = likelihood.family
    values = dict(zip(list(family.parameters)[1:], family.start(likelihood.y, mu, likelihood.average), strict=True))
    for k, name in enumerate(likelihood.free):
        if name in values:
            link = family.parameters[name].link
            eta = link.apply(np.float64(values[name]))
            if not np.isfinite(eta) and values[name] == 0 and name != "sigma":  # Such as nu = 0 under a log link.
                eta = link.apply(0.5)
            theta[design.linear(k).own] = _projection(design, k, np.full(design.rows, eta))
    return theta


def _projection(design: Design, k: int, target: Floats) -> Floats:
    predictor = design.predictors[k]
    return predictor.linear.columns @ (target - predictor.offset) / design.rows


def _least_squares(design: Design, target: Floats, weights: Floats | None) -> Floats:
    if weights is None and len(design.pieces) == 1:
        return _projection(design, 0, target)
    local = Objective(design, _Squares(target, 1.0 if weights is None else weights / weights.mean())).expand(
        np.zeros(design.size)
    )
    precision = 1e-10 * design.mass
    for piece in design.pieces:
        if piece.smooth:
            precision[piece.own] = piece.smooth.supple
    factor = local and local.curvature.factorise(precision)
    return factor.solve(local.gradient) if local and factor else np.full(design.size, np.nan)


@dataclass(frozen=True, eq=False)
class _Squares:
    target: Floats
    weights: Floats | float
    mean_weight: float = 1.0

    def values(self, rows: slice, etas: Sequence[Number]) -> Number:
        weights = self.weights[rows] if isinstance(self.weights, np.ndarray) else self.weights
        return (etas[0] - self.target[rows]) ** 2 * (-0.5 * weights)

    def derivatives(self, rows: slice, etas: Sequence[Number]) -> Jet:
        return self.values(rows, [Jet.variable(etas[0], 0)])
