"""Draws a chart with matplotlib."""

import io
import math
import re
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.ticker import LogFormatter

from lssfit.numerics.arrays import Floats
from lssfit.plots.chart import Chart, Layer, Panel

# Okabe and Ito's colours, which stay apart under each kind of colour blindness. Dashes part them in grey print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_DATA, _GUIDE = "#4D4D4D", "#8C8C8C"
_SHADES = LinearSegmentedColormap.from_list("rows", ["#D4D4D4", "#8A8A8A"])
_VECTOR_POINTS = 600  # More are embedded in an SVG as one picture.
_MOST_TICKS = 30
_STYLE = {
    "font.size": 9,
    "font.family": ["DejaVu Sans", "sans-serif"],
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # Left to itself, it measures every tick to place the title.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#EBEBEB",
    "legend.edgecolor": "none",
    "svg.fonttype": "none",
    "svg.hashsalt": "lssfit",
    # Users' text is never mathematics. So logarithmic axes need plain labels of their own.
    "text.parse_math": False,
}
_NO_METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "png": {"Software": None},
}
_styling = threading.RLock()


@contextmanager
def _style() -> Iterator[None]:
    """matplotlib's settings are global. Those of a user's own file could send labels to LaTeX."""
    with _styling, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def image(chart: Chart, kind: Literal["svg", "png"]) -> bytes:
    file = io.BytesIO()
    with _style():
        figure(chart).savefig(file, format=kind, dpi=150, metadata=_NO_METADATA[kind])
    return file.getvalue() if kind == "png" else _for_pages(file.getvalue())


def _for_pages(svg: bytes) -> bytes:
    """Without the prologue, and without the groups' ids, which would repeat on a page of several."""
    return re.sub(rb'<g id="[^"]*"', b"<g", svg[svg.index(b"<svg") :])


def figure(chart: Chart) -> Figure:
    count = len(chart.panels)
    columns = 1 if count <= 1 else 2 if count in (2, 4) else 3
    rows, notes = math.ceil(count / columns), [line for note in chart.notes for line in textwrap.wrap(note, 115)]
    with _style():
        height = (4.0 if count == 1 or (chart.labelled_lines and rows == 1) else 0.5 + 2.6 * rows) + 0.15 * len(notes)
        drawn = Figure(figsize=(7.5, height))
        drawn.suptitle(_text(chart.title, 75), x=0.01, y=1 - 0.06 / height, ha="left", fontsize=11, fontweight="bold")
        if notes:
            below = "\n".join(_text(line, 120) for line in notes[:8])
            drawn.supxlabel(below, x=0.01, y=0.05 / height, ha="left", size=8, color=_DATA)
        legends = set()
        for position, panel in enumerate(chart.panels, 1):
            names = tuple(own.name for own in panel.layers if own.name)
            axes = drawn.add_subplot(rows, columns, position)
            _draw_panel(axes, panel, 70 // columns + 10, chart.labelled_lines, legend=names not in legends)
            legends.add(names)
        # Once, here. A figure that has a layout engine is measured twice, and drawn twice, whenever it is saved.
        TightLayoutEngine(pad=0.6).execute(drawn)
    return drawn


def _draw_panel(axes: Axes, panel: Panel, width: int, labelled_lines: bool, *, legend: bool) -> None:
    if panel.x_logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))
    elif not panel.categories:
        axes.locator_params("x", nbins=width // 8)
    handles = [(_draw_layer(axes, own, emphasised=not labelled_lines), own.name) for own in panel.layers]
    axes.set(xlabel=_text(panel.x_label, width), ylabel=_text(panel.y_label, 40), title=_text(panel.title or "", width))
    if panel.y_limits:
        axes.set_ylim(*panel.y_limits)
    if panel.categories:
        shown = range(0, len(panel.categories), math.ceil(len(panel.categories) / min(_MOST_TICKS, width // 3)))
        labels = [_text(panel.categories[k], 18) for k in shown]
        turned: dict[str, Any] = (
            {"rotation": 45, "ha": "right"} if max(map(len, labels)) * len(labels) > 0.8 * width else {}
        )
        axes.set_xticks(shown, labels, **turned)
        axes.set_xlim(-0.5, len(panel.categories) - 0.5)
    if labelled_lines:
        _label_ends(axes, [own for own in panel.layers if own.role == "model" and own.name])
    elif legend and (named := [(handle, _text(name, 36)) for handle, name in handles if name]):
        axes.legend(*zip(*named, strict=True), fontsize=8, loc="best" if _is_light(panel) else "upper right")


def _is_light(panel: Panel) -> bool:
    """Finding the emptiest corner means a look at every point."""
    return all(own.kind != "cells" for own in panel.layers)


def _label_ends(axes: Axes, lines: list[Layer]) -> None:
    """At the right edge, and pushed apart where they would overlap."""
    ends = [(own.name or "", known[-1]) for own in lines if (known := [y for y in own.y or () if y is not None])]
    (bottom, top), steps = axes.get_ylim(), 0.04 * np.arange(len(ends))
    lowered = np.maximum.accumulate((np.array([y for _, y in ends]) - bottom) / (top - bottom) - steps)
    for (name, _), place in zip(ends, np.minimum(lowered, 1 - steps[-1:]) + steps, strict=True):
        axes.text(0.965, place, _text(name, 8), size=7, color=_COLOURS[0], va="center", transform=axes.transAxes)


def _draw_layer(axes: Axes, layer: Layer, *, emphasised: bool) -> Any:
    plain = None if layer.series else {"data": _DATA, "guide": _GUIDE}.get(layer.role)
    colour = plain or _COLOURS[layer.series % len(_COLOURS) * emphasised]
    x, y, lower, upper = (_array(own) for own in (layer.x, layer.y, layer.lower, layer.upper))
    match layer.kind:
        case "points":
            size, opacity = (4.0, 0.8) if x.size < 200 else (2.5, 0.6) if x.size < 1500 else (2.0, 0.4)
            size, opacity = (6.0, 1.0) if layer.role == "model" else (size, opacity)
            many, opacity = x.size > _VECTOR_POINTS, opacity if emphasised else 0.55 * opacity
            return axes.plot(x, y, "o", color=colour, ms=size, mew=0, alpha=opacity, rasterized=many)[0]
        case "cells":
            return _draw_cells(axes, layer)
        case "band":
            return axes.fill_between(x, lower, upper, color=colour, alpha=0.2, lw=0)
        case "shape":
            return axes.fill(x, y, color=colour, alpha=0.2, lw=0)[0]
        case "bars":
            width = (layer.size or [1])[0]
            return axes.stairs(y, np.append(x - width / 2, x[-1] + width / 2), fill=True, color="#CFCFCF", lw=0)
        case "intervals":
            axes.vlines(x, lower, upper, color=colour, lw=1.2 if x.size < 50 else 0.6, alpha=0.8)
            return axes.plot(x, y, "o", color=colour, ms=4 if x.size < 50 else 1.5)[0]
    dashes = _DASHES[layer.series % len(_DASHES)] if layer.role == "model" else "-"
    width = 1.6 if layer.role == "model" and (emphasised or not layer.series) else 1.0
    steps = "steps-post" if layer.kind == "steps" else "default"
    return axes.plot(x, y, dashes, color=colour, lw=width, drawstyle=steps)[0]


def _draw_cells(axes: Axes, layer: Layer) -> Any:
    assert layer.size and layer.count
    logged = axes.get_xscale() == "log"
    x, y, (width, height) = np.log(_array(layer.x)) if logged else _array(layer.x), _array(layer.y), layer.size
    across, up = np.rint((x - x.min()) / width).astype(int), np.rint((y - y.min()) / height).astype(int)
    counts = np.full((up.max() + 1, across.max() + 1), np.nan)
    counts[up, across] = layer.count
    x, y = x.min() + width * (np.arange(across.max() + 2) - 0.5), y.min() + height * (np.arange(up.max() + 2) - 0.5)
    shades: dict[str, Any] = {"cmap": _SHADES, "norm": LogNorm(1, max(*layer.count, 10)), "zorder": 1}
    axes.use_sticky_edges = False
    return axes.pcolormesh(np.exp(x) if logged else x, y, counts, rasterized=True, **shades)


def _array(values: list[float | None] | None) -> Floats:
    return np.array(values or [], dtype=float)


def _text(text: str, most: int) -> str:
    """On one line, and with nothing that XML forbids."""
    # Long names often differ only at the end.
    short = text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - 1) // 2 :]}"
    return "".join(character if character.isprintable() else " " for character in short)
