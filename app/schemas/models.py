"""What the service says about a fitted model."""

import uuid
from datetime import datetime

from lssfit.errors import Plain
from lssfit.model.spec import ModelSpec
from lssfit.model.stored import StoredModel
from lssfit.model.summary import Summary


class FitResult(Summary):
    model_id: str
    spec: ModelSpec
    """The model as it was asked for."""

    seed: int
    dataset_id: str | None
    """Null if the data came inline, or the model was imported."""

    data_hash: str | None
    """Null for an imported model that was fitted in Python."""

    engine_version: str

    @classmethod
    def of(cls, model: StoredModel, dataset_id: str | None) -> "FitResult":
        """Gives the model a new id."""
        return cls(
            **dict(model.summary),
            model_id=uuid.uuid4().hex,
            spec=model.spec,
            seed=model.spec.seed,
            dataset_id=dataset_id,
            data_hash=model.data_hash,
            engine_version=model.engine_version,
        )


class ModelEntry(Plain):
    model_id: str
    family: str
    formulas: dict[str, str]
    n: int
    aic: float
    dataset_id: str | None
    created_at: datetime
