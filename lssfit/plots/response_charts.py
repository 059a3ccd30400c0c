"""The distribution of the response, beside what the model makes of it over the same rows."""

from collections.abc import Iterator

import numpy as np

from lssfit.diagnostics.worm import rank_edges
from lssfit.model.fitted import Fitted
from lssfit.numerics.arrays import Floats, Indices, Mask
from lssfit.numerics.tails import cdf_of
from lssfit.plots.chart import Chart, Panel, layer
from lssfit.plots.residual_charts import histogram_layer
from lssfit.plots.smoothing import bin_edges, kernel_density, recorded_step
from lssfit.plots.subject import Choices, Subject

_GRID = 161
_ROWS_TO_AVERAGE = 400
_MOST_STEPS = 400


def histogram(subject: Subject, choices: Choices) -> Chart:
    support, panels = subject.fitted.sample.response.law.support, []
    stepped = support.whole or bool(support.atoms)
    edges = bin_edges(subject.responses, _step(subject) or recorded_step(subject.responses))
    for title, own in subject.panels(choices):
        values = subject.responses[own]
        layers, grid = [histogram_layer(values, edges)], edges.copy()
        if stepped:  # A probability has no density, so the model's share of each bin stands for it.
            grid[0] = np.nextafter(grid[0], -np.inf)
        else:
            grid = np.linspace(edges[0], edges[-1], _GRID)
            layers.append(layer("line", "data", *kernel_density(values, edges[0], edges[-1]), name="Kernel density"))
        for series, (name, cdf) in enumerate(_fitted_cdfs(subject, own, grid)):
            middles, density = (grid[:-1] + grid[1:]) / 2, np.diff(cdf) / np.diff(grid)
            layers.append(layer("line", "model", middles, density, name=name, series=series))
        panels.append(Panel(title=title, x_label=subject.response_label, y_label="Density", layers=layers))
    notes = subject.response_notes
    if beyond := np.count_nonzero((subject.responses < edges[0]) | (subject.responses > edges[-1])):
        notes.append(f"Rows beyond the axis: {beyond:,}.")
    return Chart(title=f"Histogram of {subject.response_label}, with the fitted density", notes=notes, panels=panels)


def ecdf(subject: Subject, choices: Choices) -> Chart:
    support, panels = subject.fitted.sample.response.law.support, []
    edges = bin_edges(subject.responses, _step(subject))
    for title, own in subject.panels(choices):
        values = np.sort(subject.responses[own])
        x = np.unique(values[rank_edges(values.size, _MOST_STEPS)[1:] - 1] if values.size > _MOST_STEPS else values)
        x = x[(x >= edges[0]) & (x <= edges[-1])]
        layers = [layer("steps", "data", x, values.searchsorted(x, side="right") / values.size, name="Rows")]
        grid = np.linspace(edges[0], edges[-1], _GRID)
        grid = np.unique(np.ceil(grid[:-1])) if support.whole else grid
        for series, (name, cdf) in enumerate(_fitted_cdfs(subject, own, grid)):
            layers.append(layer("steps" if support.whole else "line", "model", grid, cdf, name=name, series=series))
        panels.append(Panel(title=title, x_label=subject.response_label, y_label="Share at or below", layers=layers))
    title = f"Empirical cdf of {subject.response_label}, with the fitted cdf"
    return Chart(title=title, notes=subject.response_notes, panels=panels)


def _step(subject: Subject) -> float | None:
    return 1 if subject.fitted.sample.response.law.support.whole else subject.model.spec.resolution


def _fitted_cdfs(subject: Subject, shown: Mask, grid: Floats) -> Iterator[tuple[str, Floats]]:
    """The model's and its rivals', each averaged over rows that are evenly spread by fitted value."""
    fitted = subject.fitted
    rows = np.arange(fitted.sample.rows.count)[subject.residuals.rows][shown]
    if rows.size > _ROWS_TO_AVERAGE:
        location = np.broadcast_to(fitted.distribution.location[:, 0], fitted.sample.rows.count)
        places = (np.arange(_ROWS_TO_AVERAGE) + 0.5) * (rows.size / _ROWS_TO_AVERAGE)
        rows = rows[location[rows].argsort()[places.astype(np.intp)]]
    for own in (fitted, *subject.rivals):
        summary = own.model.summary
        name = f"{own.model.title}, AIC {summary.aic:.1f}" if subject.rivals else own.model.title
        yield name, _average_cdf(own, rows, grid)


def _average_cdf(fitted: Fitted, rows: Indices, grid: Floats) -> Floats:
    return np.atleast_2d(cdf_of(*fitted.distribution.take(rows).log_tails(grid[None]))).mean(axis=0)
