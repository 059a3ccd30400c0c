"""Reference values from Python: peak bone density, and centile charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lssfit.api.inputs import Data, read_rows, read_table, validated
from lssfit.api.model import Model
from lssfit.bone.peak import check_spec, estimate_peaks
from lssfit.bone.reference import Group, PeakSpec, StoredReference
from lssfit.bone.t_scores import TScorer
from lssfit.errors import Notice
from lssfit.model.checks import Coverage
from lssfit.plots.bone_charts import reference_chart
from lssfit.plots.chart import Chart
from lssfit.portable import read_file
from lssfit.studies.centile_charts import ChartSpec, Tried, make_charts, usual_plan
from lssfit.tables.delimited import decode

if TYPE_CHECKING:
    import pandas as pd


class Reference:
    """Peak bone density for each group."""

    def __init__(self, stored: StoredReference) -> None:
        self.stored, self._scorer = stored, TScorer(stored)

    @property
    def groups(self) -> list[Group]:
        return self.stored.groups

    @property
    def warnings(self) -> list[Notice]:
        return self.stored.warnings

    def t_scores(self, rows: Data) -> pd.DataFrame:
        import pandas as pd  # noqa: PLC0415

        table, index = read_rows(rows, self._scorer.columns)
        scored = self._scorer.score(table)
        errors = [own.detail if (own := scored.errors.get(row)) else None for row in range(table.rows)]
        frame = pd.DataFrame({"t_score": scored.values, "category": scored.categories, "error": errors}, index=index)
        return frame.astype({"t_score": float})

    def plot(self, name: str, *, by: str | None = None) -> Chart:
        return reference_chart(name, self.stored, by)

    def to_json(self) -> str:
        return self.stored.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Reference:
        return cls(read_file(text if isinstance(text, str) else decode(text), StoredReference))


def peak_bmd(data: Data, *, column: str, **options: Any) -> Reference:
    """The options are those of `POST /v1/peak-bmd`."""
    spec = validated(PeakSpec, column=column, **options)
    table, types = read_table(data, lambda _: spec.columns)
    check_spec(spec, types)
    return Reference(estimate_peaks(spec, table))


@dataclass(frozen=True)
class CentileChart:
    by: dict[str, str]
    tried: list[Tried]  # the best first
    model: Model
    table: pd.DataFrame
    coverage: list[Coverage]


def centile_charts(
    data: Data, *, response: str, age: str, by: Sequence[str] = (), cores: int = 1, **options: Any
) -> list[CentileChart]:
    """One for each group. The options are those of `POST /v1/centile-charts`, and `cores` as in a search."""
    import pandas as pd  # noqa: PLC0415

    spec = validated(ChartSpec, response=response, age=age, by=by, **options)
    table, types = read_table(data, lambda _: spec.columns)
    usual_plan(spec, types)
    return [
        CentileChart(
            own.by, own.tried, Model(own.model), pd.DataFrame(own.table.rows, columns=own.table.columns), own.coverage
        )
        for own in make_charts(spec, table, cores)[0]
    ]
