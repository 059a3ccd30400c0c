"""The distribution of the response, beside what the model makes of it over the same rows."""

from collections.abc import Callable, Iterator

import numpy as np

from lssfit.diagnostics.worm import rank_edges
from lssfit.numerics.arrays import Floats, Indices, Mask
from lssfit.numerics.tails import cdf_of
from lssfit.plots.chart import Chart, Layer, Panel, layer
from lssfit.plots.residual_charts import histogram_layer
from lssfit.plots.smoothing import bin_edges, kernel_density, recorded_step
from lssfit.plots.subject import Choices, Subject, beyond_the_axis

_GRID = 161
_ROWS_TO_AVERAGE = 400
_MOST_STEPS = 400
_FEW_VALUES = 12


def histogram(subject: Subject, choices: Choices) -> Chart:
    def curves(shown: Mask, grid: Floats) -> list[Layer]:
        named = enumerate(_fitted_cdfs(subject, shown, grid))
        return [density_layer(subject, grid, cdf, name, series) for series, (name, cdf) in named]

    return histogram_of(subject, choices, curves, f"Histogram of {subject.response_label}, with the fitted density")


def histogram_of(
    subject: Subject, choices: Choices, curves: Callable[[Mask, Floats], list[Layer]], title: str
) -> Chart:
    support, responses, notes = subject.support, subject.responses, subject.response_notes
    # A value with a probability of its own would tower over the rest, so it is given in words.
    at_atoms = np.isin(responses, support.atoms)
    notes += [
        f"Not drawn: {np.mean(responses == atom):.1%} of the rows are exactly {atom:g}." for atom in support.atoms
    ]
    drawn = responses if at_atoms.all() else responses[~at_atoms]
    step = _step(subject) or recorded_step(drawn)
    edges = bin_edges(drawn, step) if not support.atoms else bin_edges(drawn, None)
    grid = edges if support.whole else np.linspace(edges[0], np.nextafter(edges[-1], -np.inf), _GRID)
    panels = []
    for name, own in subject.panels(choices):
        values, share = responses[own & ~at_atoms], 1 - at_atoms[own].mean()
        layers = [histogram_layer(values, edges, share)]
        if values.size and not support.whole:
            x, density = kernel_density(values, edges[0], edges[-1], step or 0)
            layers.append(layer("line", "data", x, share * density, name="Kernel density"))
        panels.append(
            _panel(
                subject,
                name,
                "Probability" if edges[1] - edges[0] == support.whole else "Density",
                layers + curves(own, grid),
            )
        )
    return Chart(title=title, notes=notes + beyond_the_axis((drawn >= edges[0]) & (drawn <= edges[-1])), panels=panels)


def density_layer(subject: Subject, grid: Floats, cdf: Floats, name: str, series: int) -> Layer:
    """For a count, the model's share of each bin."""
    middles, kind = (grid[:-1] + grid[1:]) / 2, subject.support.whole and grid.size <= _FEW_VALUES
    return layer("points" if kind else "line", "model", middles, np.diff(cdf) / np.diff(grid), name=name, series=series)


def ecdf(subject: Subject, choices: Choices) -> Chart:
    whole, panels = subject.support.whole, []
    edges = bin_edges(subject.responses, _step(subject))
    for title, own in subject.panels(choices):
        values = np.sort(subject.responses[own])
        x = np.unique(values[rank_edges(values.size, _MOST_STEPS)[1:] - 1] if values.size > _MOST_STEPS else values)
        x = x[(x >= edges[0]) & (x <= edges[-1])]
        layers = [layer("steps", "data", x, values.searchsorted(x, side="right") / values.size, name="Rows")]
        grid = np.linspace(edges[0], edges[-1], _GRID)
        grid = np.unique(np.ceil(grid[grid <= edges[-1] - 0.5])) if whole else grid
        for series, (name, cdf) in enumerate(_fitted_cdfs(subject, own, grid)):
            layers.append(layer("steps" if whole else "line", "model", grid, cdf, name=name, series=series))
        panels.append(_panel(subject, title, "Share at or below", layers))
    title = f"Empirical cdf of {subject.response_label}, with the fitted cdf"
    return Chart(title=title, notes=subject.response_notes, panels=panels)


def _panel(subject: Subject, title: str | None, measure: str, layers: list[Layer]) -> Panel:
    if classes := subject.model.classes:  # They are numbered from 1, and categories from 0.
        layers = [own.model_copy(update={"x": [(x or 0) - 1 for x in own.x]}) for own in layers]
    names = classes.levels if classes else None
    return Panel(title=title, x_label=subject.response_label, y_label=measure, categories=names, layers=layers)


def _step(subject: Subject) -> float | None:
    return 1 if subject.support.whole else subject.model.spec.resolution


def typical_rows(subject: Subject, shown: Mask) -> Indices:
    """Enough of those shown to average over, evenly spread by fitted value."""
    rows = np.arange(subject.fitted.sample.rows.count)[subject.residuals.rows][shown]
    if rows.size <= _ROWS_TO_AVERAGE:
        return rows
    places = (np.arange(_ROWS_TO_AVERAGE) + 0.5) * (rows.size / _ROWS_TO_AVERAGE)
    return rows[subject.locations[shown].argsort()[places.astype(np.intp)]]


def _fitted_cdfs(subject: Subject, shown: Mask, grid: Floats) -> Iterator[tuple[str, Floats]]:
    """The model's, and its rivals'."""
    rows = typical_rows(subject, shown)
    for own in (subject.fitted, *subject.rivals):
        name = f"{own.model.title}, AIC {own.model.summary.aic:.1f}" if subject.rivals else own.model.title
        yield name, cdf_of(*own.distribution.take(rows).log_tails(grid[None])).mean(axis=0)
