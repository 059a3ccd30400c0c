"""T-scores and centile tables. Neither needs a model's rows."""

from typing import Annotated

from fastapi import APIRouter, Header, Response
from starlette.concurrency import run_in_threadpool

from app.api.access import CurrentCaller
from app.api.conventions import AUDITED_AS, FOR_ANY_KEY, problems
from app.api.diagnostics import NOT_ACCEPTABLE
from app.api.json_route import JSON_BODY_PROBLEMS, JsonBodyRoute
from app.api.models import MISSING
from app.api.scorers import Scorers
from app.api.turns import Turns
from app.api.viewing import MEDIA_TYPES, negotiated, other_formats
from app.pacing import pace
from app.schemas.reference_values import CentileRequest, TScoreRequest, TScoreResult, encode
from app.settings import Settings
from lssfit.model.centile_table import CentileTable, centile_table
from lssfit.tables.records import rows_to_score

_QUICK_ROWS = 100


def add_routes(router: APIRouter, settings: Settings, scorers: Scorers) -> None:
    turns = Turns()

    async def score_densities(model_id: str, request: TScoreRequest, caller: CurrentCaller) -> Response:
        """T-scores against a peak-BMD reference. A row that cannot be scored has its own `error`."""
        scorer = await scorers.of_densities(caller, model_id)

        def answer() -> Response:
            return Response(
                encode(scorer.score(rows_to_score(request.rows, scorer.columns))), media_type=MEDIA_TYPES["json"]
            )

        return answer() if len(request.rows) <= _QUICK_ROWS else await run_in_threadpool(answer)

    async def tabulate_centiles(
        model_id: str,
        request: CentileRequest,
        caller: CurrentCaller,
        accept: Annotated[str | None, Header(include_in_schema=False)] = None,
    ) -> Response:
        """A table of centiles along one covariate, as JSON or, by `Accept`, as CSV."""
        scorer, kind = await scorers.get(caller, model_id), negotiated(accept, ("json", "csv"))

        def answer() -> Response:
            table = centile_table(scorer, request, pace(settings.prediction_seconds, "The table's rows"))
            return Response(table.to_csv() if kind == "csv" else table.model_dump_json(), media_type=MEDIA_TYPES[kind])

        async with turns.take(caller):
            return await run_in_threadpool(answer)

    for name, endpoint, result, more in (
        ("t-scores", score_densities, TScoreResult, {}),
        ("centiles", tabulate_centiles, CentileTable, problems(NOT_ACCEPTABLE) | other_formats("csv")),
    ):
        router.add_api_route(
            f"/v1/models/{{model_id}}/{name}",
            endpoint,
            methods=["POST"],
            tags=["models"],
            response_model=result,
            responses=problems(MISSING | JSON_BODY_PROBLEMS) | more,
            openapi_extra={FOR_ANY_KEY: True, AUDITED_AS: "scored"},
            route_class_override=JsonBodyRoute,
        )
