"""/v1/models, and predictions."""

from contextlib import suppress

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from app.api.conventions import JSON_BODY_PROBLEMS, Cursor, JsonBodyRoute, Limit, problems
from app.api.scorers import Scorers
from app.schemas.models import FitResult, ModelEntry
from app.schemas.pages import Page
from app.schemas.predictions import PredictionRequest, PredictionResult, encode
from app.store import Store
from lssfit.model.predict import Scorer, SlowRowsError
from lssfit.tables.records import rows_to_score

_MISSING = {404: "There is no such model."}
_QUICK_ROWS = 8  # Scoring so few takes less time than handing them to a thread.


def add_routes(router: APIRouter, store: Store) -> None:
    scorers = Scorers(store.models)

    async def predict(model_id: str, request: PredictionRequest) -> Response:
        """Score rows. One that cannot be scored has its own `error`, and the others are answered."""
        scorer = scorers.cached(model_id) or await run_in_threadpool(scorers.load, model_id)
        if len(request.rows) <= _QUICK_ROWS:
            with suppress(SlowRowsError):
                return _score(scorer, request, quick=True)
        return await run_in_threadpool(_score, scorer, request, quick=False)

    router.add_api_route(
        "/v1/models/{model_id}/predictions",
        predict,
        methods=["POST"],
        tags=["models"],
        response_model=PredictionResult,
        responses=problems({**_MISSING, **JSON_BODY_PROBLEMS}),
        route_class_override=JsonBodyRoute,
    )

    @router.get("/v1/models", tags=["models"])
    def list_models(limit: Limit = 50, cursor: Cursor = None) -> Page[ModelEntry]:
        """List the stored models."""
        return store.models.page(limit, cursor)

    @router.get("/v1/models/{model_id}", tags=["models"], responses=problems(_MISSING))
    def get_model(model_id: str) -> FitResult:
        """The result of the fit that made a model."""
        return store.models.result(model_id)

    @router.delete("/v1/models/{model_id}", status_code=204, tags=["models"], responses=problems(_MISSING))
    def delete_model(model_id: str) -> None:
        """Erase a model. The job that made it keeps its own copy of the summary."""
        scorers.delete(model_id)


def _score(scorer: Scorer, request: PredictionRequest, *, quick: bool) -> Response:
    table = rows_to_score(request.rows, scorer.columns)
    predictions = scorer.score(table, request.quantiles, request.cdf_at, request.extrapolate, quick=quick)
    return Response(encode(predictions), media_type="application/json")
