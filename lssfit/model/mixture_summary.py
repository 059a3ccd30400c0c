"""A mixture's summary: what its components share, what each has of its own, and how they differ."""

from collections.abc import Iterator

import numpy as np

from lssfit.errors import Notice
from lssfit.fitting.mixture.parts import WEIGHT, Parts, label, log_weights
from lssfit.fitting.mixture.problem import Mixed
from lssfit.model.estimates import Estimates, finite
from lssfit.model.sample import Sample
from lssfit.model.summarising import summarise
from lssfit.model.summary import Coefficient, Component, SmoothSummary, Summary
from lssfit.numerics.arrays import Floats

_LEAST_ROWS = 0.5
_MOSTLY_CENSORED = 0.8
_ALIKE = 0.02  # in units of a predictor


def summarise_mixture(family: str, sample: Sample, parts: Parts, estimates: Estimates) -> Summary:
    weights, errors = _average_weights(parts, estimates)
    names = list(dict.fromkeys(name for own in parts.components for name in own.likelihood.family.parameters))
    first, components = parts.components[0].likelihood, []
    shared = {
        name: _divided(parts, estimates, name, 0, own=False) if name in first.free else ([], []) for name in names
    }
    for k, likelihood in enumerate(own.likelihood for own in parts.components):
        owned = {
            name: _divided(parts, estimates, name, k, own=True) if name in likelihood.free else ([], [])
            for name in likelihood.family.parameters
        }
        contrasts = {
            name: [own for own in estimates.coefficients(label(name, k), label(name, 0)) if own.name in differing]
            for name in (likelihood.free if k and likelihood is first else ())
            if (differing := {own.name for own in owned[name][0]})
        }
        mixing = estimates.coefficients(label(WEIGHT, k)) if k else []
        smooths = {name: own for name, (_, own) in owned.items()}
        smooths |= {WEIGHT: own} if k and (own := estimates.smooths(label(WEIGHT, k))) else {}
        determined = all(own.std_error is not None for own in mixing) and not estimates.maximum.survey.at_edge
        components.append(
            Component(
                family=likelihood.family.name,
                weight=weights[k],
                weight_std_error=finite(errors[k]) if determined and errors[k] < 1 else None,
                coefficients={name: own for name, (own, _) in owned.items()},
                smooths=smooths,
                contrasts=contrasts,
                mixing=mixing,
            )
        )
    summary, redundant = summarise(sample, estimates), list(_redundant(parts, estimates, weights * sample.size))
    warnings = [own for own in summary.warnings if not (redundant and own.code == "parameter_undetermined")]
    return summary.model_copy(
        update={
            "family": family,
            "coefficients": {name: own for name, (own, _) in shared.items()},
            "smooths": {name: own for name, (_, own) in shared.items()},
            "components": components,
            "warnings": [*warnings, *redundant, *_unseen(sample, estimates)],
        }
    )


def _divided(
    parts: Parts, estimates: Estimates, name: str, k: int, *, own: bool
) -> tuple[list[Coefficient], list[SmoothSummary]]:
    """A component's own, or the shared ones."""
    divided, key = parts.terms[name], label(name, k)
    coefficients = zip(estimates.coefficients(key), divided.varying, strict=True)
    smooths = zip(estimates.smooths(key), divided.varying_smooths, strict=True)
    return [each for each, differs in coefficients if differs == own], [
        each for each, differs in smooths if differs == own
    ]


def _average_weights(parts: Parts, estimates: Estimates) -> tuple[Floats, Floats]:
    """Over the groups, or the rows; and their standard errors."""
    design, etas = parts.design, parts.design.predict(estimates.maximum.theta)
    counts = parts.share_of_group if parts.groups is not None else parts.weights
    shares = np.full(parts.rows, 1 / parts.rows) if counts is None else counts / counts.sum()
    weights = np.exp([np.broadcast_to(own, parts.rows) for own in log_weights(list(etas[parts.odds.start :]))])
    slopes = np.zeros((parts.count, len(estimates.inverse)))
    for k, (m, v) in ((k, pair) for k in range(parts.count) for pair in enumerate(parts.odds, 1)):
        for piece in design.by_predictor[v]:
            raw = np.zeros(piece.block.size)
            piece.block.project(shares * weights[k] * ((k == m) - weights[m]), 0, raw)
            slopes[k, piece.own] = raw if piece.transform is None else raw @ piece.transform
    return weights @ shares, np.sqrt(((slopes @ estimates.inverse) * slopes).sum(axis=1))


def _unseen(sample: Sample, estimates: Estimates) -> Iterator[Notice]:
    seen, problem = sample.observed, estimates.problem
    if (
        sample.response.spec.censoring
        and seen.lower is not None
        and seen.upper is not None
        and isinstance(problem, Mixed)
    ):
        members = problem.exact.posterior(estimates.maximum.theta) * (1 if sample.weights is None else sample.weights)
        for k, share in enumerate(members @ np.isinf(seen.upper - seen.lower) / members.sum(axis=1)):
            if share > _MOSTLY_CENSORED:
                message = (
                    f"{share:.0%} of the rows of component {k + 1} are censored, so its place and shape are a guess."
                )
                yield Notice(code="component_censored", message=message)


def _redundant(parts: Parts, estimates: Estimates, sizes: Floats) -> Iterator[Notice]:
    advice = f"so the data support fewer than {parts.count} components. Fit fewer."
    etas = list(parts.design.predict(estimates.maximum.theta) / estimates.maximum.units[:, None])
    for k, component in enumerate(parts.components):
        if sizes[k] < _LEAST_ROWS:
            yield Notice(code="component_redundant", message=f"Component {k + 1} has no rows, {advice}")
        elif k and component is parts.components[k - 1]:
            gaps = np.subtract(parts.etas_of(k, etas), parts.etas_of(k - 1, etas))
            if np.sqrt((gaps**2).mean(axis=1)).max() < _ALIKE:
                yield Notice(code="component_redundant", message=f"Components {k} and {k + 1} are the same, {advice}")
