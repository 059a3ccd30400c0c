"""What the service says about a fitted model."""

from datetime import datetime

from lssfit.errors import Plain
from lssfit.model.spec import ModelSpec
from lssfit.model.summary import Summary


class FitResult(Summary):
    model_id: str
    spec: ModelSpec
    """The model as it was asked for."""

    seed: int
    dataset_id: str | None
    """Null if the data came inline."""

    data_hash: str
    engine_version: str


class ModelEntry(Plain):
    model_id: str
    family: str
    formulas: dict[str, str]
    n: int
    aic: float
    dataset_id: str | None
    created_at: datetime
