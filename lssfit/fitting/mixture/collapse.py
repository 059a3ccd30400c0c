"""Tells a component from a spike on a few rows, which can raise the likelihood without bound and means nothing."""

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.mixture.problem import Mixed
from lssfit.numerics.arrays import Floats

_NARROW = np.log(0.15)  # of the widest component's width
_FEW_ROWS = 10  # for each of the component's own coefficients
_HEAP = 0.5  # of a component's rows, on one value


def collapsed(problem: Mixed, theta: Floats) -> bool:
    """One with a spread of its own has collapsed if it has hardly any rows, or is narrow on few or tied ones."""
    parts, seen = problem.parts, problem.likelihoods[0].observed
    if parts.count == 1 or not any(own.own for name, own in parts.terms.items() if name != "mu"):
        return False
    support = problem.likelihoods[0].family.support
    if not (dense := seen.exact & ~support.has_mass(seen.y)).any():
        return False
    weights = problem.exact.posterior(theta) * (
        1 if parts.weights is None else np.maximum(parts.weights / parts.weights.min(), 1)
    )
    sizes, widths = weights.sum(axis=1), np.empty(parts.count)
    weights = weights[:, dense]
    for k, likelihood in enumerate(problem.likelihoods):
        logs = np.concatenate([likelihood.unweighted(rows, etas) for rows, etas in problem.predictions(k, theta)])
        widths[k] = -np.where(weights[k] > 1e-9, logs[dense], 0) @ weights[k] / weights[k].sum()
    # Where the response has an end, a component close to it is narrow by nature.
    y = seen.y[dense]
    room = min((own.likelihood.family.support for own in parts.components), key=lambda own: (-own.lower, own.upper))
    if np.isfinite(room.lower) and not problem.likelihoods[0].origin and (y > room.lower).all():
        widths -= weights @ np.log(np.minimum(y - room.lower, room.upper - y)) / weights.sum(axis=1)
    for k, sources in enumerate(parts.sources):
        own = sum(problem.design.predictors[v].linear.size for each in sources for v in each if parts.places[v][1] == k)
        if sizes[k] < 2 * own:
            return True
        if widths[k] - np.nanmax(widths) < _NARROW:
            heap = np.bincount(np.unique(y, return_inverse=True)[1], weights[k]).max()
            if sizes[k] < _FEW_ROWS * own or heap > _HEAP * sizes[k]:
                return True
    return False


def all_collapsed(count: int) -> FitError:
    return FitError(
        "collapsed_component",
        f"From every start, one of the {count} components collapsed on to a few rows or on to tied values. Use fewer"
        " components, share the spread with `varying`, or give `resolution` if the response was rounded.",
    )
