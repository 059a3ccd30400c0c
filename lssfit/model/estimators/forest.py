"""A distributional forest: each parameter in turn follows a forest that is grown on its working response.

Every step uses the rows' out-of-bag predictions, so that sigma sees honest residuals. The leaves keep only their
values, and so the model holds no response.
"""

import math
from dataclasses import dataclass

import numpy as np

from lssfit.fitting.design import Design, Predictor
from lssfit.fitting.estimators.terms import intercepts, row_weights
from lssfit.fitting.information import newton_steps
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.maximise import maximise
from lssfit.fitting.problem import OneFamily
from lssfit.formula.layout import Layout, Product
from lssfit.formula.shapes import Trees
from lssfit.formula.variables import SPLINES, Variable
from lssfit.model.estimator_spec import EstimatorReport, Forest
from lssfit.model.estimators.outcome import Outcome, deviance_at
from lssfit.model.plan import Plan
from lssfit.model.sample import Sample
from lssfit.model.stored import StoredPredictor
from lssfit.model.summary import SmoothSummary
from lssfit.numerics.arrays import Floats
from lssfit.numerics.blocks import Dense
from lssfit.progress import Report, part_of
from lssfit.shaping.forest import Woods
from lssfit.shaping.working import Inputs

_LABEL = "forest"
_PASSES = 3
_NEEDED_Z = 2.0  # of a forest's out-of-bag score, for its parameter to vary at all


@dataclass(frozen=True, eq=False)
class _Part:
    intercept: float
    slope: float = 0.0
    centre: float = 0.0


def fit_forest(plan: Plan, sample: Sample, estimator: Forest, report: Report) -> Outcome:
    likelihood, rows, names = sample.likelihood(centred=True), sample.rows, list(plan.formulas)
    variables = {own.argument: _plain(own) for own in plan.variables if own.kind != "offset"}
    inputs, rng = Inputs.of(_LABEL, list(variables.values()), rows), np.random.default_rng(plan.spec.seed)
    offset_texts = [[own.argument.text for own in f.variables if own.kind == "offset"] for f in plan.formulas.values()]
    offsets = [sum((rows.numbers(text) for text in own), 0.0) for own in offset_texts]
    parts = [_Part(own) for own in intercepts(likelihood, offsets).tolist()]
    forests, curves, varying = dict[int, Woods](), dict[int, Floats](), dict[int, Floats]()
    for number in range(_PASSES):
        for k in range(len(names)):
            etas = _etas(parts, varying, offsets)
            steps, weights = newton_steps(likelihood, etas, k)
            target = etas[k] - offsets[k] + steps
            if not number:
                progress = part_of(report, k / len(names), (k + 1) / len(names))
                forests[k] = Woods(inputs.columns, target, weights, estimator.trees, estimator.leaf, rng, progress)
            curves[k] = forests[k].revalue(target, weights)
            varying = {j: own for j, own in varying.items() if j != k}
            varying |= {k: curves[k]} if _follows(curves[k], target, weights) else {}
            parts = _calibrated(likelihood, sample, varying, offsets, etas)

    honest, predictors, importance = _etas(parts, varying, offsets), {}, {}
    for k, (name, part) in enumerate(zip(names, parts, strict=True)):
        trees = [forests[k].stored(inputs)] if k in varying else []
        intercept = part.intercept + likelihood.origin * (name == "mu")
        predictors[name] = _stored(trees, [intercept, part.slope], part.centre, offset_texts[k])
        importance[name] = forests[k].importance(inputs) if k in varying else {}
    inside = _etas(parts, {k: forests[k].in_bag for k in varying}, offsets)
    honest_etas, inside_etas = (np.array([np.broadcast_to(eta, rows.count) for eta in own]) for own in (honest, inside))
    deviance = deviance_at(inside_etas, likelihood, sample)
    # The df are those that make AIC the out-of-bag deviance.
    df = max((deviance_at(honest_etas, likelihood, sample) - deviance) / 2 - len(names) - len(varying), 0)
    smooths = {names[k]: [SmoothSummary(name=_LABEL, df=df / len(varying))] for k in varying}
    found = EstimatorReport(kind="forest", importance=importance)
    return Outcome(predictors, smooths, likelihood, honest_etas, deviance, _PASSES, found)


def _plain(variable: Variable) -> Variable:
    """A forest finds its own curves."""
    return Variable.number(variable.argument) if variable.kind in (*SPLINES, "poly", "ns") else variable


def _etas(parts: list[_Part], varying: dict[int, Floats], offsets: list[Floats | float]) -> list[Floats | float]:
    return [
        own.intercept + offset + (own.slope * (varying[k] - own.centre) if k in varying else 0)
        for k, (own, offset) in enumerate(zip(parts, offsets, strict=True))
    ]


def _follows(curve: Floats, target: Floats, weights: Floats) -> bool:
    products = weights * (curve - np.average(curve, weights=weights)) * (target - np.average(target, weights=weights))
    return bool(products.sum() > _NEEDED_Z * math.sqrt(products @ products))


def _calibrated(
    likelihood: Likelihood,
    sample: Sample,
    varying: dict[int, Floats],
    offsets: list[Floats | float],
    etas: list[Floats | float],
) -> list[_Part]:
    """Each predictor is a line in its forest's out-of-bag prediction, by maximum likelihood."""
    ones, shares = np.ones(sample.rows.count), row_weights(likelihood)
    scales = {k: (float(np.average(own, weights=shares)), float(own.std())) for k, own in varying.items()}
    predictors = [
        Predictor(Dense(np.array([ones, (varying[k] - scales[k][0]) / scales[k][1]])), [], offset, False)
        if k in varying
        else Predictor(Dense(ones[None]), [], offset, not np.ndim(offset))
        for k, offset in enumerate(offsets)
    ]
    design = Design(predictors, sample.rows.count)
    problem = OneFamily(design=design, likelihood=likelihood, row_number=sample.rows.number)
    maximum = maximise(problem, likelihood.by_name(etas) if len(offsets) < 3 else None)
    thetas = [maximum.theta[design.linear(k).own].tolist() for k in range(len(offsets))]
    return [
        _Part(own[0], own[1] / scales[k][1], scales[k][0]) if k in varying else _Part(*own)
        for k, own in enumerate(thetas)
    ]


def _stored(trees: list[Trees], coefficients: list[float], centre: float, offsets: list[str]) -> StoredPredictor:
    products, size = [Product(term=_LABEL, parts=[(0, False)])] * len(trees), 1 + len(trees)
    layout = Layout(intercept=True, codings=[*trees], products=products, smooths=[], offsets=offsets)
    return StoredPredictor(layout=layout, centres=[0, centre][:size], coefficients=coefficients[:size], smooths=[])
