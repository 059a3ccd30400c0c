"""/v1/families."""

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Path, Response
from starlette.concurrency import run_in_threadpool

from app.api.access import CurrentCaller
from app.api.conventions import FOR_ANY_KEY, problems
from app.api.json_route import JSON_BODY_PROBLEMS, JsonBodyRoute
from app.api.turns import Turns
from app.pacing import pace
from app.schemas.families import Evaluation, EvaluationRequest, FamilyEntry
from app.schemas.problems import RefusalError
from app.settings import Settings
from lssfit.errors import SpecError
from lssfit.families import FAMILIES, find_family
from lssfit.model.member import Member, uniform_draws
from lssfit.numerics.arrays import Floats

_FIRST_BATCH = 8


def add_routes(router: APIRouter, settings: Settings) -> None:
    turns = Turns()

    @router.get("/v1/families", tags=["families"], openapi_extra={FOR_ANY_KEY: True})
    async def list_families() -> list[FamilyEntry]:
        """List the families, with their parameters, links and supports."""
        return [FamilyEntry.of(family) for family in FAMILIES.values()]

    async def evaluate(
        name: Annotated[str, Path(examples=["GA"])], request: EvaluationRequest, caller: CurrentCaller
    ) -> Response:
        """The density, cdf, quantiles, moments and random values of a family at given parameters."""
        try:
            find_family(name)
        except SpecError as error:
            raise RefusalError(404, error.code, error.detail) from None
        member = Member(name, request.parameters, request.trials)
        async with turns.take(caller):
            evaluation = await run_in_threadpool(_evaluation, member, request, settings.prediction_seconds)
        return Response(evaluation.model_dump_json(), media_type="application/json")

    router.add_api_route(
        "/v1/families/{name}/evaluations",
        evaluate,
        methods=["POST"],
        tags=["families"],
        response_model=Evaluation,
        responses=problems({404: "There is no such family.", **JSON_BODY_PROBLEMS}),
        openapi_extra={FOR_ANY_KEY: True},
        route_class_override=JsonBodyRoute,
    )


def _evaluation(member: Member, request: EvaluationRequest, seconds: float) -> Evaluation:
    report, done = pace(seconds, "These values"), 0
    total = 3 * len(request.x) + len(request.p) + request.samples

    def each(function: Callable[[Floats], Floats], points: Sequence[float] | Floats) -> list[float | None]:
        """In batches that double, since a value can take a microsecond or a second."""
        nonlocal done
        values: list[float | None] = []
        while len(values) < len(points):
            batch = np.array(points[len(values) : 2 * len(values) + _FIRST_BATCH])
            values += function(batch).tolist()
            done += batch.size
            report(done / total)
        return values

    return Evaluation(
        log_density=each(member.log_density, request.x),
        cdf=each(member.cdf, request.x),
        log_survival=each(member.log_survival, request.x),
        quantiles=each(member.quantile, request.p),
        samples=each(member.quantile, uniform_draws(request.samples, request.seed)),
        mean=member.mean,
        variance=member.variance,
    )
