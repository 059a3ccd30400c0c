"""A chart as numbers. What is drawn is exactly this, so a client that draws its own shows the same."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from lssfit.errors import Plain, SpecError, quoted, suggestion
from lssfit.numerics.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS = 5_000
CELLS = (150, 100)

Kind = Literal["points", "cells", "line", "steps", "band", "bars", "intervals", "shape"]
Role = Literal["data", "model", "guide"]


class Layer(Plain):
    kind: Kind
    """`cells` stand for more than 5,000 points. `steps` hold each y until the next x. A `shape` is a polygon."""

    role: Role
    name: str | None = None
    series: int = 0
    """Layers of one series and role belong together, and have one colour."""

    x: list[float | None]
    y: list[float | None] | None = None
    lower: list[float | None] | None = None
    """With `upper`, the ends of a band or of intervals."""

    upper: list[float | None] | None = None
    count: list[int] | None = None
    """The rows in each of the cells, whose centres are x and y."""

    size: list[float] | None = None
    """The width of the bars, or the width and height of the cells; on a logarithmic axis, in log x."""


class Panel(Plain):
    title: str | None = None
    x_label: str
    y_label: str
    categories: list[str] | None = None
    """What x = 0, 1, … stand for."""

    x_logarithmic: bool = False
    y_limits: list[float] | None = None
    layers: list[Layer]


class Chart(Plain):
    title: str
    notes: list[str] = Field(default_factory=list)
    labelled_lines: bool = False
    """Whether the lines are named at their ends, and not in a legend."""

    panels: list[Panel]

    def figure(self) -> Figure:
        """A matplotlib figure."""
        from lssfit.plots.drawing import figure  # noqa: PLC0415 - matplotlib takes a third of a second to load

        return figure(self)

    def image(self, kind: Literal["svg", "png"]) -> bytes:
        from lssfit.plots.drawing import image  # noqa: PLC0415

        return image(self, kind)

    def _repr_svg_(self) -> str:
        return self.image("svg").decode()


def check_plot(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise SpecError("unknown_plot", f"The model has no plot {quoted(name)}. {suggestion(name, known)}")


def layer(kind: Kind, role: Role, x: Any, y: Any = None, **fields: Any) -> Layer:
    """Takes arrays."""
    arrays = {"x": x, "y": y, "lower": fields.pop("lower", None), "upper": fields.pop("upper", None)}
    given = {name: np.asarray(values, dtype=float) for name, values in arrays.items() if values is not None}
    lists = {name: np.where(np.isfinite(values), values, np.array(None)).tolist() for name, values in given.items()}
    return Layer(kind=kind, role=role, **lists, **fields)


def cloud(x: Floats, y: Floats, *, logged: bool = False) -> Layer:
    """The points themselves, or if they are many, how many fall in each cell of a grid. Either shows every outlier."""
    finite = np.isfinite(x + y)
    x, y = x[finite], y[finite]
    if x.size <= MOST_POINTS:
        return layer("points", "data", x, y)
    x = np.log(x) if logged else x
    size = [float(np.ptp(own)) / (cells - 1) or 1.0 for own, cells in zip((x, y), CELLS, strict=True)]
    across, up = (np.rint((own - own.min()) / step).astype(np.intp) for own, step in zip((x, y), size, strict=True))
    counts = np.bincount(across * CELLS[1] + up)
    across, up = np.divmod(counts.nonzero()[0], CELLS[1])
    x, y = x.min() + across * size[0], y.min() + up * size[1]
    return layer("cells", "data", np.exp(x) if logged else x, y, count=counts[counts > 0].tolist(), size=size)
