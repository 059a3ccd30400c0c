"""What the service says about a model's rows and plots."""

from pydantic import ConfigDict

from lssfit.diagnostics.stages import CrossSpec, CrossTable
from lssfit.errors import Plain
from lssfit.plots.chart import Chart


class FittedRow(Plain):
    """It also has a field for each parameter, and for each posterior of a mixture."""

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


class StagingRequest(CrossSpec):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "measurement": {"cutoffs": [16, 20], "labels": ["low", "middle", "high"]},
                    "posterior": {"cutoffs": [0.5], "labels": ["unlikely", "likely"]},
                }
            ]
        }
    )


class StagingResult(CrossTable):
    figure: Chart
