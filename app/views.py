"""What a model's routes work out on request, in a process apart from the web's. Each returns the body of the answer."""

from dataclasses import dataclass
from typing import Any, Literal

import orjson
import pyarrow as pa
import pyarrow.parquet

from app.schemas.diagnostics import StagingResult
from lssfit.bone.reference import StoredReference
from lssfit.diagnostics.by_row import by_row
from lssfit.diagnostics.covariance import covariance
from lssfit.diagnostics.effects import effects
from lssfit.diagnostics.findings import diagnostics_by
from lssfit.diagnostics.stages import CrossSpec, cross_table
from lssfit.limits import Limits
from lssfit.model.fitted import reunited
from lssfit.model.stored import StoredModel
from lssfit.plots.bone_charts import reference_chart
from lssfit.plots.catalogue import chart
from lssfit.plots.chart import Chart
from lssfit.plots.fold_chart import fold_chart
from lssfit.plots.mixture_charts import posterior
from lssfit.plots.report import report
from lssfit.plots.subject import Choices, Subject
from lssfit.tables.table import ColumnType, Table
from lssfit.tables.writing import write_file

TableFormat = Literal["json", "csv", "parquet"]
PlotFormat = Literal["svg", "png", "json"]


@dataclass(frozen=True)
class Viewed:
    model: StoredModel
    table: Table | None  # None if the rows have gone, or are not needed
    types: dict[str, ColumnType]
    limits: Limits

    def subject(self) -> Subject:
        return Subject(self.model, reunited(self.model, self.table, self.types, self.limits) if self.table else None)


def diagnostics_view(by: str, ranges: int | None, viewed: Viewed) -> bytes:
    return diagnostics_by(viewed.subject().fitted, by, ranges).model_dump_json().encode()


def effects_view(level: float, viewed: Viewed) -> bytes:
    return effects(viewed.model, level).model_dump_json().encode()


def covariance_view(viewed: Viewed) -> bytes:
    return covariance(viewed.model).model_dump_json().encode()


def fitted_view(kind: TableFormat, cursor: int, limit: int | None, viewed: Viewed) -> bytes:
    fitted = viewed.subject().fitted
    numbers, columns = by_row(fitted, cursor, limit)
    table = pa.table({"row": numbers, **columns})
    if kind == "json":
        more = numbers.size and numbers[-1] < fitted.sample.rows.numbering[-1]
        return orjson.dumps({"items": table.to_pylist(), "next_cursor": int(numbers[-1]) if more else None})
    return write_file(table, kind)


def scores_as_csv(parquet: bytes) -> bytes:
    return write_file(pyarrow.parquet.ParquetFile(pa.py_buffer(parquet)).read(), "csv")


def plot_view(name: str, choices: Choices, kind: PlotFormat, viewed: Viewed) -> bytes:
    return _encoded(chart(name, viewed.subject(), choices), kind)


def reference_view(name: str, by: str | None, kind: PlotFormat, model: StoredReference) -> bytes:
    return _encoded(reference_chart(name, model, by), kind)


def folds_view(result: dict[str, Any], kind: PlotFormat) -> bytes:
    """Of a validation."""
    return _encoded(fold_chart({own["name"]: own["folds"] for own in result["candidates"]}), kind)


def _encoded(drawn: Chart, kind: PlotFormat) -> bytes:
    return drawn.model_dump_json().encode() if kind == "json" else drawn.image(kind)


def staging_view(spec: CrossSpec, kind: PlotFormat, viewed: Viewed) -> bytes:
    subject = viewed.subject()
    table, figure = cross_table(subject.fitted, spec), posterior(subject, Choices(), spec)
    return (
        StagingResult(**dict(table), figure=figure).model_dump_json().encode() if kind == "json" else figure.image(kind)
    )


def report_view(viewed: Viewed) -> bytes:
    return report(viewed.subject()).encode()
