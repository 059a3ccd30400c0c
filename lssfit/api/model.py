"""A fitted model in Python."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lssfit.api.inputs import Data, read_rows, read_table, row_labels, validated
from lssfit.diagnostics.by_row import by_row
from lssfit.diagnostics.covariance import covariance
from lssfit.diagnostics.effects import Effects, effects
from lssfit.diagnostics.findings import Diagnostics, diagnostics, diagnostics_by
from lssfit.diagnostics.stages import CrossSpec, CrossTable, cross_table
from lssfit.model.centile_table import TableSpec, centile_table
from lssfit.model.fitted import Fitted, reunited
from lssfit.model.predict import Scorer
from lssfit.model.predictions import Asked
from lssfit.model.staging import Staging
from lssfit.model.stored import StoredModel
from lssfit.model.summary import Summary
from lssfit.numerics.threads import using_cores
from lssfit.plots.catalogue import chart, plots_of
from lssfit.plots.chart import Chart
from lssfit.plots.mixture_charts import posterior
from lssfit.plots.subject import Choices, Subject
from lssfit.portable import read_file
from lssfit.tables.delimited import decode

if TYPE_CHECKING:
    import pandas as pd


class Model:
    """A fitted model. It is frozen, and holds no training rows, so methods that show those take them as `data`."""

    def __init__(self, stored: StoredModel) -> None:
        self.stored = stored
        self._scorer = Scorer(stored)

    @property
    def summary(self) -> Summary:
        return self.stored.summary

    def predict(
        self,
        rows: Data,
        *,
        quantiles: Sequence[float] = (),
        cdf_at: Sequence[float] = (),
        extrapolate: bool = False,
        confidence: float | None = None,
        staging: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """A row of answers for each row. One that cannot be scored has NaNs, and the reason under `error`."""
        table, index = read_rows(rows, self._scorer.columns)
        asked = Asked(
            quantiles, cdf_at, extrapolate, confidence, None if staging is None else validated(Staging, **staging)
        )
        with using_cores(os.cpu_count() or 1):
            return self._scorer.score(table, asked).to_frame(index)

    def centiles(self, **options: Any) -> pd.DataFrame:
        """A table along one covariate. The options are those of `POST /v1/models/{id}/centiles`."""
        import pandas as pd  # noqa: PLC0415

        table = centile_table(self._scorer, validated(TableSpec, **options))
        return pd.DataFrame(table.rows, columns=table.columns, dtype=float)

    def diagnostics(self, data: Data | None = None, *, by: str | None = None, ranges: int | None = None) -> Diagnostics:
        """With `data` and `by`, the Q-statistics are of that column."""
        if by is None:
            return diagnostics(self.stored)
        subject, choices = self._subject(data, by), Choices(by, ranges)
        subject.require(by)
        return diagnostics_by(subject.fitted, by, choices.ranges)

    def fitted(self, data: Data) -> pd.DataFrame:
        """The parameters and the residual of each row that the fit used, under that row's index."""
        import pandas as pd  # noqa: PLC0415

        numbers, columns = by_row(self._reunited(data, None))
        return pd.DataFrame(columns, index=row_labels(data, numbers - 1))

    def effects(self, level: float = 0.95) -> Effects:
        return effects(self.stored, level)

    def covariance(self) -> pd.DataFrame:
        import pandas as pd  # noqa: PLC0415

        found = covariance(self.stored)
        names = pd.MultiIndex.from_tuples([(own.parameter, own.name) for own in found.coefficients])
        return pd.DataFrame(found.matrix, index=names, columns=names, dtype=float)

    @property
    def plots(self) -> list[str]:
        return list(plots_of(self.stored))

    def plot(
        self,
        name: str,
        data: Data | None = None,
        *,
        by: str | None = None,
        ranges: int | None = None,
        centiles: Sequence[float] = (),
    ) -> Chart:
        """The chart's numbers, with `.image("svg")`, `.image("png")` and `.figure()`."""
        return chart(name, self._subject(data, by), Choices(by, ranges, tuple(centiles)))

    def cross_stages(self, data: Data, **staging: Any) -> tuple[CrossTable, Chart]:
        """For a mixture, as `POST /v1/models/{id}/stagings`."""
        spec = validated(CrossSpec, **staging)
        subject = self._subject(data, spec.column)
        if spec.column is not None:
            subject.require(spec.column)
        return cross_table(subject.fitted, spec), posterior(subject, Choices(), spec)

    def report(self, data: Data | None = None) -> str:
        """A page of HTML that needs no other file."""
        from lssfit.plots.report import report  # noqa: PLC0415

        return report(self._subject(data, None))

    def _subject(self, data: Data | None, by: str | None) -> Subject:
        return Subject(self.stored, None if data is None else self._reunited(data, by))

    def _reunited(self, data: Data, by: str | None) -> Fitted:
        columns = self.stored.checked.identity.columns
        return reunited(self.stored, *read_table(data, lambda _: columns if by is None else [*columns, by]))

    def to_json(self) -> str:
        return self.stored.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Model:
        """Opens what `to_json` wrote, or what the service exported."""
        return cls(read_file(text if isinstance(text, str) else decode(text), StoredModel))

    def __reduce__(self) -> tuple[type[Model], tuple[StoredModel]]:
        """For joblib's processes. To keep a model across releases, use `to_json`."""
        return Model, (self.stored,)

    def __repr__(self) -> str:
        return str(self.summary)
