"""Opens a model file from elsewhere."""

from typing import Annotated

import orjson
from pydantic import Field, TypeAdapter, ValidationError

from lssfit.bone.reference import StoredReference
from lssfit.errors import DataError, LssfitError, quoted
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.soundness import faults
from lssfit.model.stored import StoredModel
from lssfit.tables.records import invalid_json

Stored = StoredModel | StoredReference
KINDS = {StoredModel: "a fitted model", StoredReference: "a peak-BMD reference, which gives T-scores"}
_EITHER = TypeAdapter[Stored](Annotated[Stored, Field(union_mode="left_to_right")])
_FORMAT = StoredModel.model_fields["format"].default


def of_kind[Kind: (StoredModel, StoredReference)](model: Stored, kind: type[Kind]) -> Kind:
    if not isinstance(model, kind):
        raise DataError("other_kind_of_model", f"This needs {KINDS[kind]}, and the model is {KINDS[type(model)]}.")
    return model


def parsed(text: str) -> Stored:
    """A document that this program wrote, and so needs no checking."""
    return _EITHER.validate_json(text)


def read_file[Kind: (StoredModel, StoredReference)](text: str, kind: type[Kind]) -> Kind:
    return of_kind(read_model(text), kind)


def read_model(text: str, limits: Limits = DEFAULT_LIMITS) -> Stored:
    try:
        document = orjson.loads(text)  # Unlike pydantic's parser, this refuses NaN and 1e999.
    except orjson.JSONDecodeError as error:
        raise invalid_json(error) from None
    version = document.get("format") if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise DataError("invalid_model", "The file has no `format` number, so it is not an exported model.")
    if version > _FORMAT:
        detail = f"The model has format {version}, and this release reads up to format {_FORMAT}. Upgrade lssfit."
        raise DataError("newer_model", detail)
    try:
        if "kind" in document:
            return StoredReference.model_validate_json(text, strict=True)
        model = StoredModel.model_validate_json(text, strict=True)
        fault = next(faults(model, limits), None)
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"at {quoted('.'.join(map(str, first['loc'])))}, {first['msg'][:200]}"
    except LssfitError as error:
        fault = error.detail
    if fault:
        raise DataError("invalid_model", f"The model cannot be opened: {fault.rstrip('.')}. Export it again.")
    return model
