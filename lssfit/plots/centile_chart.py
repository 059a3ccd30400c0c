"""Centile curves along one covariate, over the rows."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage, special

from lssfit.errors import DataError, SpecError, quoted, suggestion
from lssfit.families import find_family
from lssfit.formula.syntax import Name
from lssfit.model.centile_table import USUAL_CENTILES
from lssfit.model.predict import Scorer
from lssfit.model.predictions import Asked
from lssfit.model.stored import StoredModel
from lssfit.model.subsets import described
from lssfit.numerics.arrays import Floats
from lssfit.plots.chart import Chart, Panel, cloud, layer
from lssfit.plots.smoothing import not_far
from lssfit.plots.subject import Choices, Subject, beyond_the_axis
from lssfit.tables.records import rows_to_score
from lssfit.tables.table import number_label

_GRID = 81
_MOST_LEVELS = 6
_SCORES = np.linspace(-6, 6, 61)


def axes_of(model: StoredModel) -> list[str]:
    """The covariates that centiles can be drawn along."""
    return [] if model.is_multinomial or find_family(model.spec.family).law.has_trials else model.numeric_covariates


def centiles(subject: Subject, choices: Choices) -> Chart:
    model, possible = subject.model, axes_of(subject.model)
    if (along := choices.by or possible[0]) not in possible:
        detail = f"Centiles are drawn along a numeric covariate of the model, not {quoted(along)}."
        raise SpecError("unknown_column", f"{detail} {suggestion(along, possible)}")
    plain = (own for own in model.factors if own.expression == Name(own.columns_used[0]).text)
    factor = next((own for own in plain if len(own.levels) <= _MOST_LEVELS), None)
    settings = [{factor.columns_used[0]: level} for level in factor.levels] if factor else [{}]
    others = (name for name in model.fixed_covariates if name != along and name not in settings[0])
    held = {name: model.checked.extents[Name(name).text].typical for name in others}
    logged, scorer = model.takes_log_of(along), Scorer(model)
    grid = _grid(subject, along, logged=logged)

    def quantiles(p: Sequence[float]) -> Floats:
        """(panels, grid, p)"""
        table = rows_to_score([held | own | {along: x} for own in settings for x in grid.tolist()], scorer.columns)
        return scorer.score(table, Asked(p)).quantiles.reshape(len(settings), grid.size, len(p))

    wanted = sorted({float(own) for own in choices.centiles or USUAL_CENTILES})
    curves, clouds, notes = quantiles([own / 100 for own in wanted]), [], []
    if not (known := curves[np.isfinite(curves)]).size:
        raise DataError("no_centiles", "The model has no centiles at typical values of its covariates.")
    population = any(own.sd for predictor in model.predictors.values() for own in predictor.smooths)
    moved, ends = bool(held and subject.rows and not population), [known.min(), known.max()]
    if subject.rows:
        rows, own = subject.rows.sample.rows, subject.residuals.rows
        x, y = rows.column(along)[own], subject.responses
        codes = factor.codes(rows)[own] if factor else np.zeros(x.size, dtype=np.int32)
        if moved:
            places = [
                codes,
                np.interp(x, grid, range(grid.size)),
                np.interp(subject.residuals.values, _SCORES, range(_SCORES.size)),
            ]
            y = ndimage.map_coordinates(quantiles(special.ndtr(_SCORES).tolist()), places, order=1, mode="nearest")
        near = not_far(y, *ends) & (x >= grid[0]) & (x <= grid[-1])
        ends = [y[near].min(initial=ends[0]), y[near].max(initial=ends[1])]
        clouds = [cloud(x[near & (codes == k)], y[near & (codes == k)], logged=logged) for k in range(len(settings))]
        notes = subject.response_notes + beyond_the_axis(near)

    margin, panels = 0.04 * (ends[1] - ends[0]) or 1, []
    for k, setting in enumerate(settings):
        lines = [
            layer("line", "model", grid, curve, name=number_label(centile), series=4 * (centile != 50))
            for centile, curve in zip(wanted, curves[k].T, strict=True)
        ]
        panels.append(
            Panel(
                title=next((f"{name}: {level}" for name, level in setting.items()), None),
                x_label=along,
                y_label=subject.response_label + ", adjusted" * moved,
                x_logarithmic=logged,
                y_limits=[ends[0] - margin, ends[1] + margin],
                layers=clouds[k : k + 1] + lines,
            )
        )
    if held:
        fate = (
            ", and each row is moved there along its own centile"
            if moved
            else ", while the rows keep their own" * bool(clouds)
        )
        notes.append(f"The curves hold {', '.join(_setting(*pair) for pair in held.items())}{fate}.")
    notes += ["The curves are for the population, with the random effects integrated out."] * population
    notes += [f"Of the rows{described(model.spec.where)}."] if model.spec.where else []
    title = f"Centiles of {subject.response_label} by {along} ({subject.name})"
    return Chart(title=title, notes=notes, labelled_lines=True, panels=panels)


def _grid(subject: Subject, along: str, *, logged: bool) -> Floats:
    extent = subject.model.checked.extents[Name(along).text]
    low, high = extent.lowest or 0, extent.highest or 0
    if subject.rows and not logged:
        x = subject.rows.sample.rows.column(along)
        low, high = x[not_far(x)].min(), x[not_far(x)].max()
    return np.geomspace(low, high, _GRID) if logged else np.linspace(low, high, _GRID)


def _setting(name: str, value: float | str) -> str:
    return f"{name} at {value if isinstance(value, str) else f'{value:.6g}'}"
