"""Machine-learning methods from scikit-learn, each tuned by cross-validation within the rows that it is given."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from lssfit.numerics.arrays import Codes, Floats, Indices
from lssfit.studies.validation.folds import deal
from lssfit.studies.validation.spec import Learner

Tuning = dict[str, Any]

_INNER_FOLDS = 3
_TREES, _TREES_TO_TUNE = 200, 30
_BOOSTING_STEPS = 150
# A kernel machine's time grows with the square of its rows.
_MOST_ROWS = {"svm": (1_500, 10_000)}
_ANY_ROWS = (50_000, None)


def learn(
    learner: Learner, x: Floats, y: Floats, weights: Floats, groups: Codes, new: Floats, seed: int
) -> tuple[Floats, Tuning]:
    """Its predictions for `new`, and what it chose."""
    centres, scales, rng = x.mean(axis=0), np.where(np.ptp(x, axis=0), x.std(axis=0), 1), np.random.default_rng(seed)
    x, new, (level, unit) = (x - centres) / scales, (new - centres) / scales, (y.mean(), y.std() or 1)
    y, weights, order = (y - level) / unit, weights / weights.mean(), rng.permutation(y.size)
    to_tune, to_fit = (order[:most] for most in _MOST_ROWS.get(learner, _ANY_ROWS))
    seed = int(rng.integers(2**31))

    def fitted(tuning: Tuning, rows: Indices, trees: int) -> Any:
        return _estimator(learner, tuning, trees, seed).fit(x[rows], y[rows], sample_weight=weights[rows])

    errors: dict[tuple[tuple[str, Any], ...], float] = {}
    folds = deal(groups[to_tune], _INNER_FOLDS, rng)
    with threadpool_limits(1):  # OpenMP's threads do not survive a fork.
        for tuning in _grid(learner, x.shape[1]):
            for held in (folds == own for own in np.unique(folds) if folds.min() < folds.max()):
                rows = to_tune[held]
                for own, predicted in _predictions(fitted(tuning, to_tune[~held], _TREES_TO_TUNE), tuning, x[rows]):
                    errors[tuple(own.items())] = (
                        errors.get(tuple(own.items()), 0) + weights[rows] @ (y[rows] - predicted) ** 2
                    )
        best = dict(min(errors, key=errors.__getitem__)) if errors else _grid(learner, x.shape[1])[0]
        return level + unit * fitted(best, to_fit, _TREES).predict(new), best


def _grid(learner: Learner, columns: int) -> list[Tuning]:
    """For a standardised response. The simplest come first."""
    match learner:
        case "cart":
            return [{"ccp_alpha": own} for own in (1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5)]
        case "random_forest":
            return [
                {"min_samples_leaf": leaf, "max_features": share}
                for leaf, share in ((50, 0.34), (15, 0.34), (5, 0.34), (15, 0.8), (3, 0.8))
            ]
        case "gradient_boosting":
            return [{"max_depth": depth, "max_iter": _BOOSTING_STEPS} for depth in (2, 5)]
    return [{"C": c, "gamma": width / columns} for c, width in ((0.1, 1), (1, 0.2), (1, 1), (10, 0.2), (10, 1))]


def _estimator(learner: Learner, tuning: Tuning, trees: int, seed: int) -> Any:
    match learner:
        case "cart":
            return DecisionTreeRegressor(min_samples_leaf=5, max_depth=14, random_state=seed, **tuning)
        case "random_forest":
            return RandomForestRegressor(trees, random_state=seed, **tuning)
        case "gradient_boosting":
            return HistGradientBoostingRegressor(early_stopping=False, min_samples_leaf=10, random_state=seed, **tuning)
    return SVR(**tuning)


def _predictions(estimator: Any, tuning: Tuning, x: Floats) -> Iterator[tuple[Tuning, Floats]]:
    """Boosting gives those of every shorter run for nothing."""
    if "max_iter" in tuning:
        yield from ((tuning | {"max_iter": steps}, own) for steps, own in enumerate(estimator.staged_predict(x), 1))
    else:
        yield tuning, estimator.predict(x)
