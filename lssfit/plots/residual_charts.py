"""Charts of the normalised quantile residuals."""

import numpy as np

from lssfit.diagnostics.splits import by_levels, by_ranges
from lssfit.diagnostics.worm import Worm, band, rank_edges
from lssfit.errors import DataError, quoted
from lssfit.numerics.arrays import Floats
from lssfit.numerics.special import HALF_LOG_2PI
from lssfit.plots.chart import Chart, Layer, Panel, cloud, layer
from lssfit.plots.smoothing import bin_edges, kernel_density, not_far
from lssfit.plots.subject import Choices, Subject, beyond_the_axis
from lssfit.tables.table import Numeric

_MOST_ORDERED = 300
_RESIDUAL = "Quantile residual"
_EXPECTED = "Quantile of the standard normal"


def worm(subject: Subject, choices: Choices) -> Chart:
    return _ordered(subject, choices, detrended=True)


def qq(subject: Subject, choices: Choices) -> Chart:
    return _ordered(subject, choices, detrended=False)


def _ordered(subject: Subject, choices: Choices, *, detrended: bool) -> Chart:
    checks, notes = subject.model.checked, []
    worms: list[tuple[str | None, Floats, Floats, int, int]] = []
    if subject.rows is None and choices.by is None:
        if not checks.stretches:
            raise DataError("too_few_rows", "With fewer than five rows, nothing of the residuals is kept to draw.")
        expected, observed = np.array([[own.expected, own.observed] for own in checks.stretches]).T
        worms.append((None, expected, observed, checks.residuals.n, checks.outside))
        notes.append("The rows are not at hand, so each point is the mean of five or more neighbours.")
    else:
        for title, own in subject.panels(choices):
            whole = Worm(np.sort(subject.residuals.values[own]))
            n = whole.observed.size
            shown = np.arange(n) if n <= _MOST_ORDERED else np.unique(np.minimum(rank_edges(n, _MOST_ORDERED), n - 1))
            worms.append((title, whole.expected[shown], whole.observed[shown], n, whole.outside))
    panels, tallest = [], max(max(1.15 * np.abs(r - z).max(), 12 / n**0.5) for _, z, r, n, _ in worms)
    for title, expected, observed, n, outside in worms:
        grid = np.linspace(-1, 1, 121) * (np.abs(expected).max() + 0.2)
        centre, half = grid * (not detrended), band(grid, n)
        layers = [
            layer("band", "model", grid, lower=centre - half, upper=centre + half, name="Pointwise 95% band"),
            layer("line", "guide", grid[[0, -1]], centre[[0, -1]]),
            layer("points", "data", expected, observed - expected * detrended),
        ]
        count = f"{outside:,} of {n:,} outside"
        panels.append(
            Panel(
                title=f"{title} ({outside:,} outside)" if title else f"{count} the band",
                x_label=_EXPECTED,
                y_label="Residual less that quantile" if detrended else _RESIDUAL,
                y_limits=[-tallest, tallest] if detrended else _limits(observed, expected),
                layers=layers,
            )
        )
    return Chart(title=f"{'Worm plot' if detrended else 'Q-Q plot'} of {subject.name}", notes=notes, panels=panels)


def _limits(*values: Floats) -> list[float]:
    return [min(own.min() for own in values) - 0.3, max(own.max() for own in values) + 0.3]


def residuals(subject: Subject, choices: Choices) -> Chart:
    rows, own, categories = subject.fitted.sample.rows, subject.residuals, None
    if (name := choices.by) is None:
        name, x = "fitted mu", subject.locations
    else:
        subject.require(name)
        if isinstance(column := rows.table.columns[name], Numeric):
            x = column.values[own.rows]
        else:
            levels = by_levels(rows, name).take(own.rows)
            jitter = 0.5 * (np.arange(levels.codes.size) * 0.618034 % 1 - 0.5)
            categories, x = levels.labels, np.where(levels.codes < 0, np.nan, levels.codes + jitter)
    if not (known := np.isfinite(x)).any():
        raise DataError("no_rows", f"{quoted(name)} has no values in the rows that the model used.")
    near = np.full(known.sum(), True) if categories else not_far(x[known])
    x, values = x[known][near], own.values[known][near]
    layers = [cloud(x, values), *([] if categories else _trend(name, x, values))]
    panel = Panel(x_label=name, y_label=_RESIDUAL, categories=categories, layers=layers)
    return Chart(title=f"Residuals of {subject.name} against {name}", notes=beyond_the_axis(near), panels=[panel])


def _trend(name: str, x: Floats, values: Floats) -> list[Layer]:
    codes = by_ranges(name, x, int(np.clip(x.size // 50, 2, 20))).codes
    counts, totals, sums, squares = (np.bincount(codes, own) for own in (None, x, values, values**2))
    if np.count_nonzero(counts) < 2:
        return []
    centres, means = totals / counts, sums / counts
    sds = np.sqrt(np.maximum(squares - counts * means**2, 0) / (counts - 1))
    ends = [x.min(), x.max()]
    return [
        *(layer("line", "guide", ends, [level, level]) for level in (-1, 0, 1)),
        layer("line", "model", centres, means, name="Mean, by range"),
        layer("line", "model", centres, means + sds, name="± one sd", series=1),
        layer("line", "model", centres, means - sds, series=1),
    ]


def residual_density(subject: Subject, choices: Choices) -> Chart:
    panels = []
    for title, own in subject.panels(choices):
        values = subject.residuals.values[own]
        edges = bin_edges(values, None)
        grid, smooth = kernel_density(values, min(edges[0], -4), max(edges[-1], 4))
        layers = [
            histogram_layer(values, edges),
            layer("line", "data", grid, smooth, name="Kernel density"),
            layer("line", "model", grid, np.exp(-0.5 * grid**2 - HALF_LOG_2PI), name="Standard normal"),
        ]
        panels.append(Panel(title=title, x_label=_RESIDUAL, y_label="Density", layers=layers))
    return Chart(title=f"Density of the residuals of {subject.name}", panels=panels)


def histogram_layer(values: Floats, edges: Floats, area: float = 1) -> Layer:
    width = float(edges[1] - edges[0])
    counts = np.histogram(values, edges.size - 1, (edges[0], edges[-1]))[0]
    return layer("bars", "data", edges[:-1] + width / 2, area * counts / (max(values.size, 1) * width), size=[width])
