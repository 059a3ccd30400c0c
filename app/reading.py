"""From the body of a request to what it holds. For a large body this runs in a process apart from the web's."""

from dataclasses import dataclass

import orjson
from pydantic import BaseModel, ValidationError

from app.pacing import pace
from app.schemas.datasets import Dataset
from app.schemas.jobs import AnalysisRequest, JobRequest
from app.schemas.predictions import PredictionRequest, encode
from app.schemas.problems import RefusalError, invalid_request
from app.settings import Settings
from lssfit.limits import Limits
from lssfit.model.predict import Scorer
from lssfit.model.stored import StoredModel
from lssfit.numerics.threads import using_cores
from lssfit.tables.files import ReadOptions, read_file
from lssfit.tables.records import check_json_size, from_records, invalid_json, rows_to_score
from lssfit.tables.table import Table

Rows = tuple[Dataset, Table]

_TABLES = ("data", "rows")
_MOST_OTHER_VALUES = 5_000


@dataclass(frozen=True)
class Submission:
    request: JobRequest  # without its rows
    inline: Rows | None
    canonical: bytes  # what makes two requests the same, if that is needed

    @classmethod
    def of(cls, request: JobRequest, limits: Limits, *, repeatable: bool) -> Submission:
        # A client that sends its request again may order the fields differently.
        canonical = orjson.dumps(dict(request), default=dict, option=orjson.OPT_SORT_KEYS) if repeatable else b""
        if not isinstance(request, AnalysisRequest) or request.data is None:
            return cls(request, None, canonical)
        table = from_records(request.data, limits)
        return cls(request.model_copy(update={"data": []}), (Dataset.of(table), table), canonical)


def read_upload(content: bytes, options: ReadOptions, limits: Limits, most_bytes: int, *, is_json: bool) -> Rows:
    table, reading = read_file(content, options, limits, most_bytes=most_bytes, is_json=is_json)
    return Dataset.of(table, reading), table


def read_submission(raw: bytes, schema: type[JobRequest], settings: Settings, *, repeatable: bool) -> Submission:
    return Submission.of(parse_body(raw, schema, settings), settings, repeatable=repeatable)


def read_and_score(raw: bytes, model: StoredModel, settings: Settings) -> bytes:
    with using_cores(settings.job_cores):
        return score(Scorer(model), parse_body(raw, PredictionRequest, settings), settings, quick=False)


def score(scorer: Scorer, request: PredictionRequest, settings: Settings, *, quick: bool) -> bytes:
    table = rows_to_score(request.rows, scorer.columns)
    report = pace(settings.prediction_seconds, "The rows with confidence intervals or new levels of random()")
    return encode(scorer.score(table, request.asked, quick=quick, report=report))


def parse_body[Body: BaseModel](raw: bytes, schema: type[Body], settings: Settings) -> Body:
    check_json_size(raw, settings)
    try:
        document = orjson.loads(raw)
        if len(raw) > _MOST_OTHER_VALUES:
            _check_other_values(document)
        return schema.model_validate(document, context=settings)
    except orjson.JSONDecodeError as error:
        raise RefusalError(400, "invalid_json", invalid_json(error).detail) from None
    except ValidationError as error:
        raise invalid_request({**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()) from None


def _check_other_values(document: object) -> None:
    """Validation makes an error for each wrong value, a thousand times its size. In a table it stops at the first."""
    left, pending = _MOST_OTHER_VALUES, [document]
    while pending:
        if isinstance(node := pending.pop(), dict | list):
            if (left := left - len(node)) < 0:
                detail = f"Besides its rows, the body has more than {_MOST_OTHER_VALUES:,} values, the limit."
                raise RefusalError(422, "too_many_values", detail)
            if isinstance(node, list):
                pending += node
            else:
                pending += [value for name, value in node.items() if node is not document or name not in _TABLES]
