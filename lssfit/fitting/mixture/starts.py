"""Where to start a mixture: one rough fit to all the rows, and many ways of dividing them."""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy import special

from lssfit.families.law import Average
from lssfit.fitting.design import Design
from lssfit.fitting.failures import no_start
from lssfit.fitting.mixture.parts import Parts
from lssfit.fitting.start import starts
from lssfit.numerics.arrays import Floats, Indices

_DOUBT = 0.01  # Each row belongs a little to every component, so that none lacks a level of a factor.
_TAILS = (0.25, 0.06)
_SPLITS = np.array([0.5, 0.1, 0.9])
_MOST_ASSIGNMENTS = 6


def common_start(parts: Parts) -> tuple[Floats, Floats]:
    """Coefficients at which each component covers all the rows, and the rows' normal scores there."""
    theta, rough = np.zeros(parts.design.size), {}
    for k, component in enumerate(parts.components):
        likelihood = component.likelihood
        if likelihood not in rough:
            design = Design([parts.terms[name].whole for name in likelihood.free], parts.rows)
            if not (found := starts(design, likelihood)):
                raise no_start()
            rough[likelihood] = design, found[0]
        design, start = rough[likelihood]
        for j, name in enumerate(likelihood.free):
            linear, divide = start[design.linear(j).own], parts.terms[name].varying_columns
            for v in parts.sources[k][j]:
                first, *smooths = parts.design.by_predictor[v]
                theta[first.own] = linear[divide:] if parts.places[v][1] is None else linear[:divide]
                for piece in smooths:
                    assert piece.smooth
                    theta[piece.own] = start[design.piece_of(j, piece.smooth).own]
    widest = next(own.likelihood for own in parts.components if own.impossible is None)
    design, start = rough[widest]
    parameters = [np.atleast_1d(own) for own in widest.parameters(list(design.predict(start)))]
    seen, step = widest.observed, widest.family.support.whole
    tails = (widest.law.tails_anywhere(seen.y - less, *parameters, *seen.known)[0] for less in {0, int(step)})
    return theta, special.ndtri(np.clip(np.mean([np.exp(own) for own in tails], axis=0), 1e-9, 1 - 1e-9))


def memberships(parts: Parts, scores: Floats, count: int, seed: int) -> Iterator[Floats]:
    """(components, rows) for each start. With unlike families, each division is tried with them in several orders."""
    names = [own.likelihood.family.name for own in parts.components]
    orders = {tuple(names[k] for k in order): order for order in _some_orders(parts.count)}
    seen = set()
    for labels in itertools.islice(_divisions(parts, scores, np.random.default_rng([seed, parts.count])), count):
        for order in list(orders.values())[:_MOST_ASSIGNMENTS]:
            assigned = np.array(order)[labels if parts.groups is None else labels[parts.groups]]
            if (key := assigned.tobytes()) in seen:
                continue
            seen.add(key)
            shares = np.where(
                assigned == np.arange(parts.count)[:, None], 1, _DOUBT * np.bincount(assigned).min() / parts.rows + 1e-4
            )
            for k, component in enumerate(parts.components):
                if component.impossible is not None:
                    shares[k, component.impossible] = 0
            yield shares / shares.sum(axis=0)


def splits(parts: Parts, posterior: Floats, scores: Floats) -> Iterator[Floats]:
    """Starts from the posterior of a mixture with a component fewer: each in turn is cut in two, in three ways."""
    level = (
        scores
        if parts.groups is None
        else (np.bincount(parts.groups, scores) / np.bincount(parts.groups))[parts.groups]
    )
    for k, own in enumerate(posterior):
        for cut in Average(own).quantiles(level, _SPLITS):
            above = np.where(level > cut, 1 - _DOUBT, _DOUBT)
            shares = np.vstack([posterior[:k], own * (1 - above), own * above, posterior[k + 1 :]]) + 1e-4
            yield shares / shares.sum(axis=0)


def _some_orders(count: int) -> list[tuple[int, ...]]:
    """Every rotation, so that each family is in each place, and then the other orders of the first four."""
    rotations = [tuple(np.roll(range(count), k).tolist()) for k in range(count)]
    return rotations + [(*own, *range(4, count)) for own in itertools.permutations(range(min(count, 4)))]


def _divisions(parts: Parts, scores: Floats, rng: np.random.Generator) -> Iterator[Indices]:
    """A label for each group, or for each row. Planned ones come first, and then random ones without end."""
    count, weights = parts.count, np.ones(parts.rows) if parts.weights is None else parts.weights

    def by_unit(values: Floats) -> Floats:
        return (
            values
            if parts.groups is None
            else np.bincount(parts.groups, weights * values) / np.bincount(parts.groups, weights)
        )

    def cut(values: Floats, shares: Floats) -> Indices:
        order = values.argsort(kind="stable")
        sizes = weights[order] if parts.groups is None else np.ones(values.size)
        labels = np.empty(values.size, dtype=np.intp)
        labels[order] = np.cumsum(shares[:-1]).searchsorted((sizes.cumsum() - sizes / 2) / sizes.sum())
        return labels

    level, even = by_unit(scores), np.full(count, 1 / count)
    spread = by_unit(np.abs(scores)) if any(own.own for name, own in parts.terms.items() if name != "mu") else None
    mu = parts.terms.get("mu")
    slopes = np.vstack(
        [
            mu.whole.linear.columns[1 : mu.varying_columns] if mu else np.empty((0, parts.rows)),
            parts.mixing.linear.columns[1:],
        ]
    )
    yield cut(level, even)
    for tail in _TAILS if count > 1 else ():
        uneven = np.array([tail * 2 / count, *[(1 - tail * 2 / count) / (count - 1)] * (count - 1)])
        yield cut(level, uneven[::-1])
        yield cut(level, uneven)
        if spread is not None and tail == _TAILS[0]:
            yield cut(spread, uneven[::-1])
    for turn in itertools.count() if count > 1 else ():
        shares, direction = rng.dirichlet(np.full(count, 2)), rng.normal(size=len(slopes)) @ slopes
        if len(slopes) and turn % 3 < 2:  # Lines that cross, or components that lie apart in the covariates.
            yield cut(by_unit(direction * scores if turn % 3 == 0 else direction), even if turn < 2 else shares)
        else:
            centres = (
                np.sort(rng.choice(level, count)) if turn % 2 else np.sort(rng.uniform(level.min(), level.max(), count))
            )
            yield ((centres[1:] + centres[:-1]) / 2).searchsorted(level)
