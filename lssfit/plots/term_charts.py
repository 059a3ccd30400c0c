"""What each term of one parameter adds to its predictor."""

import numpy as np

from lssfit.diagnostics.effects import RandomEffects, TermEffect, effects
from lssfit.errors import SpecError, quoted, suggestion
from lssfit.plots.chart import Chart, Layer, Panel, layer
from lssfit.plots.subject import MOST_PANELS, Choices, Subject

_SELECTED = "A term has no interval where none would be valid, as when its form was chosen from the rows."
_AT_A_LIMIT = "A term with no interval runs to a limit, so its size is arbitrary. See the fit's warnings."
_MOST_SERIES = 7
_MOST_EFFECTS, _NAMED_EFFECTS = 200, 30


def terms(parameter: str, subject: Subject, choices: Choices) -> Chart:
    model, notes = subject.model, ["The bands and bars are pointwise 95% intervals."]
    found = effects(model, parameter=parameter)
    chosen: list[TermEffect | RandomEffects] = [*found.terms, *found.random_effects]
    if choices.by is not None and choices.by not in (names := [own.name for own in chosen]):
        raise SpecError(
            "unknown_term", f"{parameter} has no term {quoted(choices.by)}. {suggestion(choices.by, names)}"
        )
    chosen = [own for own in chosen if choices.by in (None, own.name)]
    if len(chosen) > MOST_PANELS:
        notes.append(f"These are the first {MOST_PANELS} of {len(chosen):,} terms. Name another as `by`.")
    curves = [own.curves for own in chosen if isinstance(own, TermEffect)]
    if any(len(own) > _MOST_SERIES for own in curves):
        notes.append(f"An interaction shows its first {_MOST_SERIES} curves.")
    if any(set(own[0].std_error) == {None} for own in curves):
        selected = model.spec.estimator or any(own.layout.shapes for own in model.predictors.values())
        notes.append(_SELECTED if selected else _AT_A_LIMIT)
    panels = []
    for own in chosen[:MOST_PANELS]:
        scale = f"Effect on {model.scale_of(own.parameter)}"
        panels.append(
            _term(own, scale, model.takes_log_of(own.variable)) if isinstance(own, TermEffect) else _random(own, scale)
        )
    return Chart(title=f"Terms of {parameter} in {subject.name}", notes=notes, panels=panels)


def _term(term: TermEffect, scale: str, logged: bool) -> Panel:
    categories = [own for own in term.x if isinstance(own, str)]
    curves, layers = term.curves[:_MOST_SERIES], list[Layer]()
    for series, curve in enumerate(curves):
        given = (f"{name} {value if isinstance(value, str) else f'{value:.4g}'}" for name, value in curve.given.items())
        name, ends = ", ".join(given) or None, {"lower": curve.lower, "upper": curve.upper, "series": series}
        if categories:
            x = np.arange(len(categories)) + 0.6 * ((series + 0.5) / len(curves) - 0.5)
            layers.append(layer("intervals", "model", x, curve.effect, name=name, **ends))
        else:
            layers.append(layer("band", "model", term.x, **ends))
            layers.append(layer("line", "model", term.x, curve.effect, name=name, series=series))
    return Panel(
        title=term.name,
        x_label=term.variable,
        y_label=scale,
        categories=categories or None,
        x_logarithmic=logged and not categories,
        layers=layers,
    )


def _random(term: RandomEffects, scale: str) -> Panel:
    order = np.argsort(term.effects)
    ranks = np.unique(np.linspace(0, order.size - 1, _MOST_EFFECTS).round().astype(np.intp))
    effect, reach = np.take(term.effects, order[ranks]), 1.96 * np.take(term.std_errors, order[ranks])
    named = order.size <= _NAMED_EFFECTS
    return Panel(
        title=f"{term.name}, sd {term.sd:.3g}",
        x_label="Level" if named else "Rank of the level",
        y_label=scale,
        categories=[term.levels[k] for k in order] if named else None,
        layers=[layer("intervals", "model", ranks + (not named), effect, lower=effect - reach, upper=effect + reach)],
    )
