"""Models kept ready to score, so that a prediction does not touch the database."""

import threading

from app.store.models import Models
from lssfit.model.predict import Scorer

_MOST_CACHED = 128


class Scorers:
    """Models never change, and only this process can delete one, so an entry cannot go stale."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._scorers: dict[str, Scorer] = {}
        self._lock = threading.Lock()  # A load must not bring back a model that is being deleted.

    def cached(self, model_id: str) -> Scorer | None:
        return self._scorers.get(model_id)

    def load(self, model_id: str) -> Scorer:
        with self._lock:
            if model_id not in self._scorers:
                self._scorers[model_id] = Scorer(self._models.load(model_id))
            if len(self._scorers) > _MOST_CACHED:
                del self._scorers[next(iter(self._scorers))]
            return self._scorers[model_id]

    def delete(self, model_id: str) -> None:
        with self._lock:
            self._models.delete(model_id)
            self._scorers.pop(model_id, None)
