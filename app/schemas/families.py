"""Families, and the values of one of their members."""

from typing import Annotated

from pydantic import ConfigDict, Field

from lssfit.errors import Plain
from lssfit.families.family import Family
from lssfit.model.member import MOST_TRIALS

MOST_POINTS = 1_000
MOST_SAMPLES = 100_000


class FamilyEntry(Plain):
    name: str
    title: str
    parameters: list[str]
    links: dict[str, str]
    """By parameter, the default."""

    ranges: dict[str, str]
    """By parameter, the values that it takes."""

    not_estimated: list[str]
    support: str
    discrete: bool
    has_trials: bool
    same_as: str | None
    """Another name for the same family."""

    @classmethod
    def of(cls, family: Family) -> FamilyEntry:
        return cls(
            name=family.name,
            title=family.title,
            parameters=list(family.parameters),
            links={name: own.link.name for name, own in family.parameters.items()},
            ranges={name: own.domain.description for name, own in family.parameters.items()},
            not_estimated=[name for name, own in family.parameters.items() if not own.estimated],
            support="whole numbers from 0 to the trials" if family.law.has_trials else family.support.description,
            discrete=family.support.whole,
            has_trials=family.law.has_trials,
            same_as=family.same_as,
        )


class EvaluationRequest(Plain):
    model_config = ConfigDict(
        strict=True, json_schema_extra={"examples": [{"parameters": {"mu": 20, "sigma": 0.2}, "x": [25], "p": [0.97]}]}
    )

    parameters: dict[str, float]
    trials: int | None = Field(default=None, ge=0, le=MOST_TRIALS)
    """For a binomial family; 1 if left out."""

    x: list[float] = Field(default_factory=list, max_length=MOST_POINTS)
    p: list[Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=list, max_length=MOST_POINTS)
    samples: int = Field(default=0, ge=0, le=MOST_SAMPLES)
    """How many random values to draw."""

    seed: int = Field(default=0, ge=0, lt=2**53)


class Evaluation(Plain):
    """Null marks a value that does not exist or is not finite."""

    log_density: list[float | None]
    """At each x. Where x has a probability of its own, the log of that."""

    cdf: list[float | None]
    log_survival: list[float | None]
    """log P(Y > x), which has its digits where the cdf has rounded to 1."""

    quantiles: list[float | None]
    samples: list[float | None]
    mean: float | None
    variance: float | None
