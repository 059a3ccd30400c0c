"""/v1/models."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api.access import CurrentCaller
from app.api.conventions import AUDITED_AS, Cursor, Limit, problems
from app.api.idempotency import Creation, IdempotencyKey, creation_headers
from app.api.scorers import Scorers
from app.api.uploads import upload_route, uploaded
from app.schemas.models import FitResult, ModelEntry, ModelResult, PeakResult
from app.schemas.pages import Page
from app.settings import Settings
from app.store import Store
from app.store.admissions import Once
from lssfit.model.stored import StoredModel
from lssfit.portable import Stored, read_model
from lssfit.tables.delimited import decode
from lssfit.tables.records import check_json_size

MISSING = {404: "There is no such model."}
_CONTENT = {
    "application/json": {
        "schema": {"anyOf": [{"$ref": f"#/components/schemas/Stored{kind}"} for kind in ("Model", "Reference")]}
    }
}


def add_routes(router: APIRouter, store: Store, settings: Settings, scorers: Scorers) -> None:
    @router.get("/v1/models", tags=["models"])
    def list_models(caller: CurrentCaller, limit: Limit = 50, cursor: Cursor = None) -> Page[ModelEntry]:
        """List the stored models."""
        return store.models.page(caller, limit, cursor)

    @router.post("/v1/models", tags=["models"], **upload_route(_CONTENT, "JSON", settings))
    async def import_model(
        request: Request, response: Response, caller: CurrentCaller, key: IdempotencyKey = None
    ) -> ModelResult:
        """Store an exported model under a new id. Send it as the body, or as the multipart field `file`."""
        file = await uploaded(request, ["application/json"])

        def make(once: Once | None) -> ModelResult:
            check_json_size(file.content, settings)
            model = read_model(decode(file.content), settings)
            result = FitResult.of(model, None) if isinstance(model, StoredModel) else PeakResult.of(model, None)
            return store.models.add(caller, once, result, model.model_dump_json())

        creation = Creation(store.admissions, caller, key, "models", lambda: file.content)
        async with request.app.state.turns.take(caller, heavy=file.heavy):
            result, replayed = await run_in_threadpool(creation.once, make, store.models.result)
        response.headers.update(creation_headers(f"/v1/models/{result.model_id}", replayed=replayed))
        return result

    @router.get("/v1/models/{model_id}", tags=["models"], responses=problems(MISSING))
    def get_model(model_id: str, caller: CurrentCaller) -> ModelResult:
        """The result of the analysis that made a model."""
        return store.models.result(caller, model_id)

    @router.get(
        "/v1/models/{model_id}/export",
        tags=["models"],
        response_model=Stored,
        responses=problems(MISSING),
        openapi_extra={AUDITED_AS: "exported"},
    )
    def export_model(model_id: str, caller: CurrentCaller) -> Response:
        """The model as one file, for another service or for `from_json` in Python."""
        document = store.models.document(caller, model_id)
        headers = {"Content-Disposition": f'attachment; filename="model-{model_id}.json"'}
        return Response(document, headers=headers, media_type="application/json")

    @router.delete("/v1/models/{model_id}", status_code=204, tags=["models"], responses=problems(MISSING))
    async def delete_model(model_id: str, caller: CurrentCaller) -> None:
        """Erase a model. The job that made it keeps its own copy of the summary."""
        await scorers.delete(caller, model_id)
