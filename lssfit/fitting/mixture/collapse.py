"""Tells a component from a spike on a few rows, which can raise the likelihood without bound and means nothing."""

import numpy as np

from lssfit.errors import FitError
from lssfit.fitting.likelihood import Likelihood
from lssfit.fitting.mixture.problem import Mixed
from lssfit.numerics.arrays import Floats, Indices, Mask

_NARROW = np.log(0.15)  # of the widest component's width
_HARDLY_ANY, _FEW = 2, 10  # rows, for each of the component's own coefficients
_SPARE_ROWS = 0.75
_HEAP = 0.5  # of a component's rows, on one value


def collapsed(problem: Mixed, theta: Floats) -> bool:
    """Only a component with a spread of its own can, and only on rows that count with a density."""
    parts, first = problem.parts, problem.likelihoods[0]
    if parts.count == 1 or not any(own.own for name, own in parts.terms.items() if name != "mu"):
        return False
    if not (dense := first.observed.exact & ~first.family.support.has_mass(first.observed.y)).any():
        return False
    counts = np.ones(parts.rows) if parts.weights is None else parts.weights / min(parts.weights.min(), 1)
    members = problem.exact.posterior(theta) * counts
    totals, members = members.sum(axis=1), members[:, dense]
    sizes, widths = members.sum(axis=1), _log_widths(problem, theta, members, dense)
    for k, sources in enumerate(parts.sources):
        own = sum(problem.design.predictors[v].linear.size for each in sources for v in each if parts.places[v][1] == k)
        narrow, mostly_dense = widths[k] - np.nanmax(widths) < _NARROW, sizes[k] > totals[k] / 2
        if totals[k] < own + _SPARE_ROWS:
            return True
        if narrow and np.bincount(_values(problem)[dense], members[k]).max() > _HEAP * sizes[k]:
            return True
        # Among all the sets of a few rows, some lie close by chance. A class that stands apart gains far more.
        if totals[k] < _HARDLY_ANY * own or (narrow and sizes[k] < _FEW * own):
            by_chance = (own + 1) * np.log(counts.sum()) * problem.mean_weight / counts.mean()
            if not mostly_dense or problem.exact.gain_from(k, theta) < by_chance:
                return True
    return False


def _values(problem: Mixed) -> Indices:
    return np.unique(_widest(problem).observed.y, return_inverse=True)[1]


def _widest(problem: Mixed) -> Likelihood:
    return min(problem.likelihoods, key=lambda own: (own.family.support.lower, -own.family.support.upper))


def _log_widths(problem: Mixed, theta: Floats, members: Floats, dense: Mask) -> Floats:
    """Each component's is minus the mean log-density of its rows."""
    widest = _widest(problem)
    y, support = widest.observed.y[dense], widest.family.support
    # Where the response has an end, a component close to it is narrow by nature.
    room = np.log(np.minimum(y - support.lower, support.upper - y)) if np.isfinite(support.lower) else 0
    widths = np.empty(len(members))
    for k, likelihood in enumerate(problem.likelihoods):
        logs = np.concatenate([likelihood.unweighted(rows, etas) for rows, etas in problem.predictions(k, theta)])
        widths[k] = -np.where(members[k] > 1e-9, logs[dense] + room, 0) @ members[k] / members[k].sum()
    return widths


def all_collapsed(count: int) -> FitError:
    return FitError(
        "collapsed_component",
        f"Wherever {count} components fit better than fewer, one has collapsed on to a few rows or on to tied values."
        " Use fewer components, share the spread with `varying`, or give `resolution` if the response was rounded.",
    )
