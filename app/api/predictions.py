"""Scoring rows against a stored model: in the web process, unless they are many."""

from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from app.api.access import CurrentCaller
from app.api.apart import Apart
from app.api.conventions import AUDITED_AS, FOR_ANY_KEY, problems
from app.api.json_route import JSON_BODY_PROBLEMS, JsonBodyRoute, of_large_body
from app.api.models import MISSING
from app.api.scorers import Scorers
from app.api.turns import Turns
from app.reading import read_and_score, score
from app.schemas.predictions import PredictionRequest, PredictionResult
from app.settings import Settings
from lssfit.model.predict import SlowRowsError

_QUICK_ROWS = 8  # Scoring so few takes less time than handing them to a thread.


def add_routes(router: APIRouter, settings: Settings, scorers: Scorers, readers: Apart) -> None:
    turns = Turns()

    async def predict(model_id: str, request: PredictionRequest, caller: CurrentCaller) -> Response:
        """Score rows. One that cannot be scored has its own `error`, and the others are answered."""
        scorer = await scorers.get(caller, model_id)
        with suppress(SlowRowsError):
            if len(request.rows) <= _QUICK_ROWS:
                return _answer(score(scorer, request, settings, quick=True))
            return _answer(await run_in_threadpool(score, scorer, request, settings, quick=True))
        async with turns.take(caller):
            return _answer(await run_in_threadpool(score, scorer, request, settings, quick=False))

    @of_large_body(predict)
    async def predict_apart(raw: bytes, model_id: str, caller: CurrentCaller) -> Response:
        model = (await scorers.get(caller, model_id)).model
        return _answer(await readers.run(caller, lambda: partial(read_and_score, raw, model, settings.without_secrets)))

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


def _answer(body: bytes) -> Response:
    return Response(body, media_type="application/json")
