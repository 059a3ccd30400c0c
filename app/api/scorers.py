"""Models kept ready to score, so that a prediction rarely touches the database."""

import asyncio
import math
import threading
import time
from dataclasses import dataclass
from typing import cast

from starlette.concurrency import run_in_threadpool

from app.schemas.callers import Caller
from app.store import Store
from lssfit.bone.reference import StoredReference
from lssfit.bone.t_scores import TScorer
from lssfit.model.predict import Scorer
from lssfit.model.stored import StoredModel
from lssfit.portable import of_kind, parsed

_MOST_MODELS = 128
_MOST_CHARACTERS = 2**28
_SHARED_FRESH_SECONDS = 0.25


@dataclass(frozen=True)
class _Entry:
    scorer: Scorer | TScorer
    characters: int
    seen_at: float


class Scorers:
    """Models never change, but another API process may delete one. So a deletion waits until no copy is trusted."""

    def __init__(self, store: Store) -> None:
        self._models, self._shared = store.models, store.database.shared
        self._fresh_seconds = _SHARED_FRESH_SECONDS if self._shared else math.inf
        self._entries: dict[tuple[str, str], _Entry] = {}
        self._lock = threading.Lock()
        self._deletions = 0

    async def get(self, caller: Caller, model_id: str) -> Scorer:
        of_kind((scorer := await self.either(caller, model_id)).model, StoredModel)
        return cast(Scorer, scorer)

    async def of_densities(self, caller: Caller, model_id: str) -> TScorer:
        of_kind((scorer := await self.either(caller, model_id)).model, StoredReference)
        return cast(TScorer, scorer)

    async def either(self, caller: Caller, model_id: str) -> Scorer | TScorer:
        entry = self._entries.get((caller.tenant, model_id))
        if entry and time.monotonic() - entry.seen_at < self._fresh_seconds:
            return entry.scorer
        return await run_in_threadpool(self._load, caller, model_id, entry)

    async def delete(self, caller: Caller, model_id: str) -> None:
        try:
            await run_in_threadpool(self._models.delete, caller, model_id)
        finally:
            with self._lock:
                self._deletions += 1
                self._entries.pop((caller.tenant, model_id), None)
        if self._shared:
            await asyncio.sleep(self._fresh_seconds)

    def _load(self, caller: Caller, model_id: str, stale: _Entry | None) -> Scorer | TScorer:
        key, began, deletions = (caller.tenant, model_id), time.monotonic(), self._deletions
        if stale:
            self._models.require(caller, model_id)
            entry = _Entry(stale.scorer, stale.characters, began)
        else:
            document = self._models.document(caller, model_id)
            model = parsed(document)
            entry = _Entry(Scorer(model) if isinstance(model, StoredModel) else TScorer(model), len(document), began)
        with self._lock:
            if deletions == self._deletions:  # Otherwise this could bring back a model that has just gone.
                self._entries[key] = entry
            while len(self._entries) > 1 and self._overfull():
                del self._entries[next(iter(self._entries))]
        return entry.scorer

    def _overfull(self) -> bool:
        characters = sum(entry.characters for entry in self._entries.values())
        return len(self._entries) > _MOST_MODELS or characters > _MOST_CHARACTERS
