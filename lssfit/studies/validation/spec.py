"""What is asked of a validation, and what it gives."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lssfit.errors import Notice, Plain
from lssfit.model.spec import ModelSpec

Learner = Literal["cart", "random_forest", "gradient_boosting", "svm"]
MOST_FOLDS = 1_000


class Contender(Plain):
    """Either a `model`, or a `learner` and its `formula`."""

    name: str = Field(min_length=1, max_length=100)
    model: ModelSpec | None = None
    learner: Learner | None = None
    formula: str | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.model is None) == (self.learner is None) or (self.learner is None) != (self.formula is None):
            raise ValueError("give either a `model`, or a `learner` and a `formula`")
        return self


class ValidationSpec(Plain):
    candidates: list[Contender] = Field(min_length=1, max_length=20)
    folds: Annotated[int, Field(ge=2, le=MOST_FOLDS)] | str | None = None
    """A count, or a column of fold labels. Left out, 10."""

    repeats: int = Field(default=1, ge=1, le=100)
    """Of the random division into folds."""

    group: str | None = None
    """A column, such as a student or a patient, whose rows are never on both sides."""

    level: float = Field(default=0.95, gt=0, lt=1)
    """Of the prediction intervals whose coverage is counted."""

    seed: int = Field(default=0, ge=0, lt=2**53)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({own.name for own in self.candidates}) < len(self.candidates):
            raise ValueError("give each of `candidates` a name of its own")
        if isinstance(self.folds, str) and self.repeats > 1:
            raise ValueError("a column of folds gives the same answer each time, so leave out `repeats`")
        if isinstance(self.folds, int) and self.folds * self.repeats > MOST_FOLDS:
            raise ValueError(f"`folds` times `repeats` is over {MOST_FOLDS:,}, the limit")
        return self


class Metrics(Plain):
    """A learner has no distribution, and so only the first three. With censoring there are only the log's two."""

    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    """1 − SSE / SST, about the fold's own mean."""

    log_score: float | None = None
    """The mean negative log density. Null if a response was impossible."""

    deviance: float | None = None
    crps: float | None = None
    coverage: float | None = None


class FoldResult(Metrics):
    repeat: int
    fold: str
    n: int
    """The rows scored, which are the same for every candidate."""

    tuning: dict[str, float] | None = None
    """What a learner chose, within the training rows."""

    failure: str | None = None
    """The code of the error, if it could not be fitted."""


class CandidateResult(Metrics):
    """Each is the mean over the folds, but `deviance`, which is the sum for one repeat. Null if a fold failed."""

    name: str
    sd: Metrics
    """Over the folds."""

    pooled: Metrics
    """Of all the test rows together, which suits small or uneven folds."""

    folds: list[FoldResult]


class Unscored(Plain):
    code: str
    """Such as `unknown_level`: a level that the training rows lacked."""

    rows: int
    """Over all repeats."""


class Validation(Plain):
    candidates: list[CandidateResult]
    n: int
    """The rows that have every candidate's columns."""

    unscored: list[Unscored]
    """Test rows that some candidate could not score, and so none did."""

    warnings: list[Notice]
