"""Scoring rows against a stored model, in the web process."""

from contextlib import suppress

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from app.api.access import CurrentCaller
from app.api.conventions import AUDITED_AS, FOR_ANY_KEY, problems
from app.api.json_route import JSON_BODY_PROBLEMS, JsonBodyRoute
from app.api.models import MISSING
from app.api.scorers import Scorers
from app.api.turns import Turns, pace
from app.schemas.predictions import PredictionRequest, PredictionResult, encode
from app.settings import Settings
from lssfit.model.predict import Scorer, SlowRowsError
from lssfit.model.predictions import Asked
from lssfit.progress import Report, unreported
from lssfit.tables.records import rows_to_score

_QUICK_ROWS = 8  # Scoring so few takes less time than handing them to a thread.


def add_routes(router: APIRouter, settings: Settings, scorers: Scorers) -> None:
    turns = Turns()

    async def predict(model_id: str, request: PredictionRequest, caller: CurrentCaller) -> Response:
        """Score rows. One that cannot be scored has its own `error`, and the others are answered."""
        scorer = await scorers.get(caller, model_id)
        with suppress(SlowRowsError):
            if len(request.rows) <= _QUICK_ROWS:
                return _score(scorer, request, quick=True)
            return await run_in_threadpool(_score, scorer, request, quick=True)
        async with turns.take(caller):
            report = pace(settings.prediction_seconds, "The rows with confidence intervals or new levels of random()")
            return await run_in_threadpool(_score, scorer, request, quick=False, report=report)

    router.add_api_route(
        "/v1/models/{model_id}/predictions",
        predict,
        methods=["POST"],
        tags=["models"],
        response_model=PredictionResult,
        responses=problems({**MISSING, **JSON_BODY_PROBLEMS}),
        openapi_extra={FOR_ANY_KEY: True, AUDITED_AS: "scored"},
        route_class_override=JsonBodyRoute,
    )


def _score(scorer: Scorer, request: PredictionRequest, *, quick: bool, report: Report = unreported) -> Response:
    table = rows_to_score(request.rows, scorer.columns)
    asked = Asked(request.quantiles, request.cdf_at, request.extrapolate, request.confidence, request.staging)
    return Response(encode(scorer.score(table, asked, quick=quick, report=report)), media_type="application/json")
