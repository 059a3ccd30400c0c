"""What the service says about a fitted model."""

import uuid
from datetime import datetime
from typing import Any, Literal

from lssfit.bone.reference import Classes, Gumbel, Peak, PeakSummary, StoredReference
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
    def of(cls, model: StoredModel, dataset_id: str | None) -> FitResult:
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


class PeakResult(PeakSummary):
    kind: Literal["peak-bmd"] = "peak-bmd"
    model_id: str
    gumbel: Gumbel | None
    """This, `reference` and `classes` are those of the one group. With several they are null: see `groups`."""

    reference: Peak | None
    classes: Classes | None
    dataset_id: str | None
    data_hash: str | None
    engine_version: str

    @classmethod
    def of(cls, model: StoredReference, dataset_id: str | None) -> PeakResult:
        """Gives the reference a new id."""
        fields: dict[str, Any] = model.model_dump(exclude={"format"}) | {
            "model_id": uuid.uuid4().hex,
            "dataset_id": dataset_id,
        }
        only = fields["groups"][0] if len(model.groups) == 1 else {}
        return cls.model_validate(fields | {name: only.get(name) for name in ("gumbel", "reference", "classes")})


ModelResult = FitResult | PeakResult


class ModelEntry(Plain):
    model_id: str
    kind: Literal["fit", "peak-bmd"]
    family: str | None
    """This, `formulas` and `aic` are null for a peak-BMD reference."""

    formulas: dict[str, str] | None
    n: int
    aic: float | None
    dataset_id: str | None
    created_at: datetime
