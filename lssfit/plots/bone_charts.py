"""The charts of a peak-BMD reference."""

from collections.abc import Callable

import numpy as np

from lssfit.bone.reference import Group, StoredReference
from lssfit.errors import SpecError, quoted, suggestion
from lssfit.model.member import Member
from lssfit.plots.chart import Chart, Layer, Panel, check_plot, layer
from lssfit.plots.subject import MOST_PANELS

_GRID = 201
_CUT_OFFS = (-1, -2.5)


def plots_of_reference(model: StoredReference) -> dict[str, str]:
    by_age = {"reference": "The mean by age, its peak, and the limits of the classes"} if model.groups[0].curve else {}
    return {"gumbel": "The Gumbel density of the peak, with its interval"} | by_age


def reference_chart(name: str, model: StoredReference, by: str | None) -> Chart:
    """`by` is the title of the one group to show."""
    check_plot(name, plots_of_reference(model))
    spec, groups = model.spec, {", ".join(own.by.values()): own for own in model.groups}
    if by is not None and by not in groups:
        raise SpecError("unknown_group", f"There is no group {quoted(by)}. {suggestion(by, groups)}")
    chosen = list(groups) if by is None else [by]
    notes = [f"These are the first {MOST_PANELS} of {len(chosen)} groups. Name another as `by`."] * (
        len(chosen) > MOST_PANELS
    )
    layers: Callable[[Group, float], list[Layer]] = _gumbel if name == "gumbel" else _by_age
    x, y = (spec.column, "Density") if name == "gumbel" else (str(spec.age), spec.column)
    panels = [
        Panel(title=own or None, x_label=x, y_label=y, layers=layers(groups[own], spec.level))
        for own in chosen[:MOST_PANELS]
    ]
    title = (
        f"Gumbel distribution of the peak of {spec.column}"
        if name == "gumbel"
        else f"{spec.column} by {spec.age}, and its peak"
    )
    return Chart(
        title=title,
        notes=notes + ["The scale is as published."] * (name == "gumbel" and spec.as_published),
        panels=panels,
    )


def _gumbel(group: Group, level: float) -> list[Layer]:
    own = group.gumbel
    if not own.scale:
        return [layer("line", "model", [own.mean] * 2, [0, 1], name="Every maximum")]
    law = Member("RG", {"mu": own.location, "sigma": own.scale})
    grid = np.linspace(
        min(own.location - 2.5 * own.scale, own.lower), max(own.location + 8 * own.scale, own.upper), _GRID
    )
    inside = np.linspace(own.lower, own.upper, _GRID)
    return [
        layer("line", "model", grid, np.exp(law.log_density(grid))),
        layer(
            "band",
            "model",
            inside,
            lower=0 * inside,
            upper=np.exp(law.log_density(inside)),
            name=f"Central {100 * level:g}%",
        ),
        layer(
            "line",
            "model",
            [own.mean] * 2,
            [0, np.exp(law.log_density(own.mean))],
            name=f"Mean, {own.mean:.5g}",
            series=1,
        ),
    ]


def _by_age(group: Group, level: float) -> list[Layer]:
    curve, peak = group.curve, group.reference
    if not (curve and curve.age and peak.intervals):
        return []
    ends, (lower, upper) = [curve.age[0], curve.age[-1]], peak.intervals.mean
    return [
        layer(
            "band",
            "model",
            curve.age,
            lower=np.subtract(curve.mean, curve.sd),
            upper=np.add(curve.mean, curve.sd),
            name="Mean ± sd",
        ),
        layer("line", "model", curve.age, curve.mean),
        layer(
            "intervals",
            "data",
            [peak.peak_age],
            [peak.mean],
            lower=[lower],
            upper=[upper],
            name=f"Peak, with {100 * level:g}% interval",
        ),
        *(
            layer("line", "model", ends, [peak.mean + t * peak.sd] * 2, name=f"T = {t:g}", series=k)
            for k, t in enumerate(_CUT_OFFS, 1)
        ),
    ]
