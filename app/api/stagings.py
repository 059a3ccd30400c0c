"""A mixture's cross-table of stages, and its figure."""

from functools import partial
from typing import Annotated, get_args

from fastapi import APIRouter, Header, Response

from app import views
from app.api.access import CurrentCaller
from app.api.conventions import AUDITED_AS, problems
from app.api.diagnostics import NOT_ACCEPTABLE
from app.api.json_route import JSON_BODY_PROBLEMS, JsonBodyRoute
from app.api.models import MISSING
from app.api.viewing import ROWS_GONE, Viewing, negotiated, other_formats
from app.schemas.diagnostics import StagingRequest, StagingResult


def add_routes(router: APIRouter, viewing: Viewing) -> None:
    async def cross_stages(
        model_id: str,
        request: StagingRequest,
        caller: CurrentCaller,
        accept: Annotated[str | None, Header(include_in_schema=False)] = None,
    ) -> Response:
        """Cross the stages of the measurement with those of a posterior. By `Accept`, the figure as SVG or PNG."""
        request.position(len((await viewing.model(caller, model_id)).summary.components or ()))
        kind: views.PlotFormat = negotiated(accept, get_args(views.PlotFormat)[::-1])
        view = partial(views.staging_view, request, kind)
        return await viewing.answer(caller, model_id, view, kind, "needed", request.column)

    router.add_api_route(
        "/v1/models/{model_id}/stagings",
        cross_stages,
        methods=["POST"],
        tags=["diagnostics"],
        response_model=StagingResult,
        responses=problems(MISSING | ROWS_GONE | NOT_ACCEPTABLE | JSON_BODY_PROBLEMS) | other_formats("svg", "png"),
        openapi_extra={AUDITED_AS: "read"},
        route_class_override=JsonBodyRoute,
    )
