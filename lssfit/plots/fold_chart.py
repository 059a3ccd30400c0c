"""Violins of a validation's scores over its folds."""

import numpy as np
from scipy import special

from lssfit.numerics.arrays import Floats
from lssfit.plots.chart import Chart, Layer, Panel, layer

_TITLES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²", "log_score": "Log score", "crps": "CRPS", "coverage": "Coverage"}
_HALF_WIDTH = 0.4


def fold_chart(scores: dict[str, list[dict[str, float | None]]]) -> Chart:
    """`scores` has, for each candidate, each fold's metrics."""
    panels = []
    for metric, title in _TITLES.items():
        columns = {
            name: [value for own in folds if (value := own[metric]) is not None] for name, folds in scores.items()
        }
        if columns := {name: own for name, own in columns.items() if own}:
            layers = [own for k, values in enumerate(columns.values()) for own in _violin(k, np.array(values))]
            panels.append(Panel(x_label="", y_label=title, categories=list(columns), layers=layers))
    note = "A dot is a fold. A bar is the mean with a 95% interval, too narrow since folds share training rows."
    return Chart(title="Scores on held-out rows", notes=[note], panels=panels)


def _violin(position: int, values: Floats) -> list[Layer]:
    jitter = 0.3 * (np.arange(values.size) * 0.618034 % 1 - 0.5)
    layers, sd = [layer("points", "data", position + jitter, values)], values.std(ddof=1) if values.size > 1 else 0
    if sd:
        grid, bandwidth = (
            np.linspace(values.min() - 0.6 * sd, values.max() + 0.6 * sd, 41),
            0.9 * sd * values.size**-0.2,
        )
        density = np.exp(-0.5 * ((grid[:, None] - values) / bandwidth) ** 2).sum(axis=1)
        half = _HALF_WIDTH * density / density.max()
        layers.insert(
            0, layer("shape", "model", np.concatenate([position - half, position + half[::-1]]), [*grid, *grid[::-1]])
        )
    mean, reach = values.mean(), special.stdtrit(max(values.size - 1, 1), 0.975) * sd / values.size**0.5
    return [
        *layers,
        layer("intervals", "model", [position], [mean], lower=[mean - reach], upper=[mean + reach], series=1),
    ]
