"""What the service says about a model's rows and plots."""

from pydantic import ConfigDict

from lssfit.errors import Plain


class FittedRow(Plain):
    """It also has a field for each parameter."""

    model_config = ConfigDict(extra="allow")

    row: int
    """Its number in the dataset, from 1. Rows that the fit left out are not listed."""

    residual: float


class FittedPage(Plain):
    items: list[FittedRow]
    next_cursor: int | None
    """Pass this as `cursor` for the next page; null on the last."""


class PlotEntry(Plain):
    name: str
    url: str
    description: str
