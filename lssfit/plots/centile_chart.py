"""Centile curves along one covariate, over the rows."""

import numpy as np

from lssfit.errors import DataError, SpecError, quoted, suggestion
from lssfit.formula.codings import Factor
from lssfit.formula.syntax import Name
from lssfit.model.predict import Scorer
from lssfit.model.predictions import Asked
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Floats
from lssfit.plots.chart import Chart, Layer, Panel, cloud, layer
from lssfit.plots.subject import Choices, Subject
from lssfit.tables.records import rows_to_score
from lssfit.tables.table import number_label

USUAL_CENTILES = (3.0, 10.0, 25.0, 50.0, 75.0, 90.0, 97.0)
_GRID = 81
_MOST_LEVELS = 6


def axes_of(model: StoredModel) -> list[str]:
    """The covariates that centiles can be drawn along."""
    if model.is_multinomial or model.spec.trials is not None:
        return []
    factors = {name for own in _factors(model) for name in own.columns_used}
    return [name for name in model.fixed_covariates if name not in factors]


def _factors(model: StoredModel) -> list[Factor]:
    return [
        own for predictor in model.predictors.values() for own in predictor.layout.codings if isinstance(own, Factor)
    ]


def centiles(subject: Subject, choices: Choices) -> Chart:
    model, possible = subject.model, axes_of(subject.model)
    if (along := choices.by or possible[0]) not in possible:
        detail = f"Centiles are drawn along a numeric covariate of the model, not {quoted(along)}."
        raise SpecError("unknown_column", f"{detail} {suggestion(along, possible)}")
    wanted = sorted({float(own) for own in choices.centiles or USUAL_CENTILES})
    extents = {name: model.checked.extents[Name(name).text] for name in model.fixed_covariates}
    grid = np.linspace(extents[along].lowest or 0, extents[along].highest or 0, _GRID)
    held = {name: own.typical for name, own in extents.items() if name != along}
    plain = (own for own in _factors(model) if own.expression == Name(own.columns_used[0]).text)
    factor = next((own for own in plain if len(own.levels) <= _MOST_LEVELS), None)
    scorer, curves = Scorer(model), []
    for level in factor.levels if factor else [None]:
        given = held | ({factor.columns_used[0]: level} if factor else {})
        table = rows_to_score([given | {along: x} for x in grid.tolist()], scorer.columns)
        curves.append(scorer.score(table, Asked([own / 100 for own in wanted])).quantiles.T)
    clouds, ends, notes = _rows(subject, along, factor, np.array(curves))
    panels = []
    for code, own in enumerate(curves):
        lines = [
            layer("line", "model", grid, curve, name=number_label(centile), series=4 * (centile != 50))
            for centile, curve in zip(wanted, own, strict=True)
        ]
        title, layers = (
            f"{factor.columns_used[0]}: {factor.levels[code]}" if factor else None,
            clouds[code : code + 1] + lines,
        )
        panels.append(Panel(title=title, x_label=along, y_label=subject.response_label, y_limits=ends, layers=layers))
    if others := [
        _setting(name, value) for name, value in held.items() if not factor or name not in factor.columns_used
    ]:
        notes.append(f"The curves hold {', '.join(others)}, while the rows have their own values.")
    if any(own.sd for predictor in model.predictors.values() for own in predictor.smooths):
        notes.append("The curves are for the population, with the random effects integrated out.")
    title = f"Centiles of {subject.response_label} by {along} ({subject.name})"
    return Chart(title=title, notes=notes, labelled_lines=True, panels=panels)


def _rows(
    subject: Subject, along: str, factor: Factor | None, curves: Floats
) -> tuple[list[Layer], list[float], list[str]]:
    """Each panel's rows, the ends of the y axis, and notes. A few far outliers must not squash the curves."""
    if not (known := curves[np.isfinite(curves)]).size:
        raise DataError("no_centiles", "The model has no centiles at typical values of its covariates.")
    lowest, highest, clouds, notes = known.min(), known.max(), [], []
    if subject.rows:
        rows, own, y = subject.rows.sample.rows, subject.residuals.rows, subject.responses
        low, high = np.quantile(y, [0.01, 0.99]).tolist()
        low, high = min(low, lowest), max(high, highest)
        near = np.abs(y - (low + high) / 2) <= high - low
        lowest, highest = min(lowest, y[near].min()), max(highest, y[near].max())
        x, codes = rows.column(along)[own], factor.codes(rows)[own] if factor else 0
        clouds = [cloud(x[shown], y[shown]) for k in range(len(curves)) for shown in [near & (codes == k)]]
        notes = subject.response_notes + [f"Rows beyond the axis: {np.count_nonzero(~near):,}."] * (not near.all())
    margin = 0.04 * (highest - lowest) or 1
    return clouds, [lowest - margin, highest + margin], notes


def _setting(name: str, value: float | str) -> str:
    return f"{name} at {value if isinstance(value, str) else f'{value:.6g}'}"
