"""nn(): one hidden layer, by Levenberg and Marquardt's method, with the weight decay that the evidence favours."""

from dataclasses import dataclass

import numpy as np

from lssfit.formula.shapes import Network
from lssfit.formula.variables import Variable
from lssfit.numerics.arrays import Floats
from lssfit.shaping.working import Inputs, Working

_STARTS, _MOST_STEPS, _MOST_ROWS = 3, 60, 20_000
_LEVEL = 0.02  # of deviance
_LEAST_DECAY = 0.05
_ROWS_PER_WEIGHT = 3  # With fewer it reproduces the rows, and sigma follows it down to 0.


@dataclass(frozen=True, eq=False)
class _Net:
    cost: float
    df: float
    hidden: Floats
    output: Floats


def network(variable: Variable, inputs: Inputs, working: Working) -> Network | None:
    rng, size = np.random.default_rng(working.seed), int(variable.option("size") or 5)
    centres, scales = inputs.columns.mean(axis=1), inputs.columns.std(axis=1)
    rows = np.sort(rng.permutation(working.target.size)[:_MOST_ROWS])
    x = np.vstack([np.ones(rows.size), (inputs.columns[:, rows] - centres[:, None]) / scales[:, None]])
    target = working.target[rows] - np.average(working.target[rows], weights=working.weights[rows])
    unit = float(np.sqrt(np.average(target**2, weights=working.weights[rows])))
    y, weights = target / unit, working.weights[rows] * unit**2
    best = min((_train(x, y, weights, size, rng) for _ in range(_STARTS)), key=lambda net: net.cost + 2 * net.df)
    if not best.cost + 2 * best.df < weights @ y**2:
        return None
    return Network(
        **inputs.fields,
        df=max(best.df - 2, 0),
        centres=centres.tolist(),
        hidden=(best.hidden / np.append(1, scales)).tolist(),
        output=(best.output * unit).tolist(),
    )


def _train(x: Floats, y: Floats, weights: Floats, size: int, rng: np.random.Generator) -> _Net:
    """The parameters are a free constant, the output weights, and the hidden ones."""

    def residuals(theta: Floats) -> tuple[Floats, Floats]:
        units = np.tanh(theta[1 + size :].reshape(size, -1) @ x)
        return units, y - theta[0] - theta[1 : 1 + size] @ units

    theta = np.concatenate([[0], 0.1 * rng.normal(size=size), rng.normal(size=size * len(x)) / np.sqrt(len(x))])
    decayed, decay, damping, df = np.append(0, np.ones(theta.size - 1)), 1.0, 0.1 * weights.sum(), 0.0
    units, left = residuals(theta)
    for step in range(_MOST_STEPS):
        slopes = theta[1 : 1 + size, None] * (1 - units**2)
        jacobian = np.vstack([x[:1], units, (slopes[:, None] * x).reshape(-1, y.size)])
        gram = (weighted := jacobian * weights) @ jacobian.T
        values = np.maximum(np.linalg.eigvalsh(gram), 0)
        df = float((values / (values + decay)).sum())
        if step > 5:  # MacKay's update, which means nothing at the random start.
            decay = float(np.clip((df - 1) / (decayed @ theta**2), _LEAST_DECAY, weights.sum()))
            while (df := float((values / (values + decay)).sum())) > max(y.size / _ROWS_PER_WEIGHT, 2):
                decay *= 1.5
        height, gradient = weights @ left**2 + decay * decayed @ theta**2, weighted @ left - decay * decayed * theta
        gain = 0.0
        while not gain > 0 and damping < 1e9 * weights.sum():
            trial = theta + np.linalg.solve(gram + np.diag(decay * decayed + damping), gradient)
            found = residuals(trial)
            gain = height - weights @ found[1] ** 2 - decay * decayed @ trial**2
            damping *= 0.3 if gain > 0 else 4
        if gain > 0:
            theta, (units, left) = trial, found
        if not gain > _LEVEL and step > 10:
            break
    return _Net(float(weights @ left**2), df, theta[1 + size :].reshape(size, -1), theta[1 : 1 + size])
