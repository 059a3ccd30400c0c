"""Choosing, testing and validating models from Python. With several `cores` these fork, so use that on Linux only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lssfit.api.inputs import Data, read_table, validated
from lssfit.api.model import Model
from lssfit.errors import SpecError
from lssfit.model.fitted import plan_of, reunited
from lssfit.plots.chart import Chart
from lssfit.plots.fold_chart import fold_chart
from lssfit.studies import comparison, selection
from lssfit.studies.term_tests import TermTest, drop_each_term
from lssfit.studies.validation import run
from lssfit.studies.validation.planning import plan_validation
from lssfit.studies.validation.spec import Metrics, Validation, ValidationSpec

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Selection:
    best: Model
    formulas: dict[str, str]
    steps: pd.DataFrame
    by_penalty: list[selection.Choice]


def select(
    data: Data, *, formulas: Mapping[str, str], scope: Mapping[str, str], cores: int = 1, **options: Any
) -> Selection:
    """A stepwise search. The options are those of `POST /v1/selections`."""
    import pandas as pd  # noqa: PLC0415

    spec = validated(selection.SelectionSpec, formulas=formulas, scope=scope, **options)
    table, types = read_table(data, lambda types: selection.plan_selection(spec, types).start.columns)
    found = selection.select(selection.plan_selection(spec, types), table, cores)
    return Selection(
        Model(found.model), found.model.spec.formulas, pd.DataFrame(map(dict, found.steps)), found.by_penalty
    )


def term_tests(model: Model, data: Data, *, cores: int = 1) -> pd.DataFrame:
    """A row for each parameter and term. `data` are the rows that the model was fitted to."""
    import pandas as pd  # noqa: PLC0415

    table, types = read_table(data, lambda _: model.stored.checked.identity.columns)
    tests = drop_each_term(reunited(model.stored, table, types), plan_of(model.stored, types), types, cores)
    rows = [{"parameter": name, **dict(own)} for name, each in tests for own in each]
    return pd.DataFrame(rows, columns=["parameter", *TermTest.model_fields]).set_index(["parameter", "name"])


def compare(
    models: Mapping[str, Model], data: Data | None = None, *, cores: int = 1, **options: Any
) -> comparison.Comparison:
    """Models by name. The options are those of `POST /v1/comparisons`; `non_nested` needs the models' `data`."""
    spec, stored = validated(comparison.ComparisonSpec, **options), {name: own.stored for name, own in models.items()}
    if len(models) < 2 or (spec.non_nested and data is None):
        raise SpecError("invalid_request", "Give two models or more, and with `non_nested` their `data`.")
    columns = comparison.check_comparable(stored, spec)
    return comparison.compare(stored, spec, None if data is None else read_table(data, lambda _: columns), cores)


@dataclass(frozen=True)
class Validated:
    result: Validation

    @property
    def table(self) -> pd.DataFrame:
        """A row for each candidate, with its means over the folds."""
        import pandas as pd  # noqa: PLC0415

        rows = {own.name: own.model_dump(include=set(Metrics.model_fields)) for own in self.result.candidates}
        return pd.DataFrame.from_dict(rows, orient="index", dtype=float)

    def plot(self) -> Chart:
        return fold_chart({own.name: [dict(each) for each in own.folds] for own in self.result.candidates})


def validate(
    data: Data,
    *,
    candidates: Sequence[Mapping[str, Any]],
    test_data: Data | None = None,
    cores: int = 1,
    **options: Any,
) -> Validated:
    """Cross-validation, or with `test_data` a test on that. The options are those of `POST /v1/validations`."""
    spec = validated(ValidationSpec, candidates=candidates, **options)
    table, types = read_table(data, lambda types: plan_validation(spec, types).columns)
    test, test_types = (None, None) if test_data is None else read_table(test_data, lambda _: list(table.columns))
    return Validated(run.validate(plan_validation(spec, types, test_types), table, test, cores))
