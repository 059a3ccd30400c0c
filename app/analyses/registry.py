"""An analysis is declared once. Its route, its job and its stored result follow from the declaration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, get_type_hints

from pydantic import BaseModel

from app.schemas.datasets import Dataset
from app.schemas.jobs import JobRequest
from app.schemas.models import FitResult, ModelResult, PeakResult
from lssfit.bone.reference import StoredReference
from lssfit.limits import Limits
from lssfit.model.stored import StoredModel
from lssfit.progress import Report, unreported
from lssfit.tables.table import ColumnType, Table

Load = Callable[[Sequence[str]], Table]


@dataclass(frozen=True)
class Needs:
    columns: list[str]
    seconds: float  # a rough estimate, which decides its lane and its turn


@dataclass(frozen=True)
class Given:
    """What a check has to look at, in the web process. An analysis that takes no table has an empty one."""

    dataset: Dataset
    load: Load
    models: dict[str, StoredModel]
    test_types: dict[str, ColumnType] | None
    limits: Limits


Check = Callable[[Any, Given], Needs]


@dataclass
class JobInputs:
    """What an analysis has to work with in the compute process, which has no database."""

    table: Table  # the columns that `check` asked for
    types: dict[str, ColumnType]  # of all the dataset's columns
    dataset_id: str | None
    data_hash: str
    given_models: dict[str, StoredModel]
    test_table: Table | None  # those of the same columns that it has
    limits: Limits
    cores: int = 1
    report: Report = unreported
    models: list[tuple[ModelResult, str]] = field(default_factory=list)
    scores: bytes | None = None  # a Parquet file with a row for each of the dataset's, to store with the result

    def keep(self, model: StoredModel) -> FitResult:
        """Has a model stored, in the same transaction as the job's result."""
        model = model.model_copy(update={"data_hash": self.data_hash})
        result = FitResult.of(model, self.dataset_id)
        self.models.append((result, model.model_dump_json()))
        return result

    def keep_reference(self, model: StoredReference) -> PeakResult:
        model = model.model_copy(update={"data_hash": self.data_hash})
        result = PeakResult.of(model, self.dataset_id)
        self.models.append((result, model.model_dump_json()))
        return result


@dataclass(frozen=True)
class Analysis:
    kind: str
    request: type[JobRequest]
    result: type[BaseModel]
    check: Check
    run: Callable[[Any, JobInputs], BaseModel]

    @property
    def takes_table(self) -> bool:
        return "dataset_id" in self.request.model_fields


ANALYSES: dict[str, Analysis] = {}


def analysis[Run: Callable[..., BaseModel]](kind: str, *, check: Check) -> Callable[[Run], Run]:
    """Registers `run(request, job)` as `POST /v1/{kind}`. Its annotations and docstring make the OpenAPI entry.

    `check` runs in the web process. It raises for what is wrong at a glance, and returns what `run` needs.
    """

    def register(run: Run) -> Run:
        hints = get_type_hints(run)
        ANALYSES[kind] = Analysis(kind, hints["request"], hints["return"], check, run)
        return run

    return register
