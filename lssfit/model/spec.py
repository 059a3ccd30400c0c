"""What the user asks to have fitted."""

from typing import Any, Self

from pydantic import ConfigDict, Field, FiniteFloat, field_validator, model_validator
from pydantic_core import PydanticKnownError

from lssfit.errors import Plain
from lssfit.model.estimator_spec import Estimator

MOST_COMPONENTS = 10


class Censoring(Plain):
    model_config = ConfigDict(strict=True)

    left: str | None = None
    """A column that is 1 where the true value is at most the response, and otherwise 0.

    Or the response's own column, whose cells such as <3 are then censored.
    """

    right: str | None = None
    """A column that is 1 where the true value is above the response, and otherwise 0.

    Or the response's own column, whose cells such as >500 are then censored.
    """

    upper: str | None = None
    """A column of interval ends: the true value is above the response, and at most this. Equal ends mean exact."""

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.left, self.right, self.upper) if name is not None]

    @model_validator(mode="after")
    def _some(self) -> Self:
        if not self.columns:
            raise ValueError("give `left`, `right` or `upper`")
        return self


class Truncation(Plain):
    """Only values within these limits, both included, could have been recorded."""

    model_config = ConfigDict(strict=True)

    lower: FiniteFloat | None = None
    upper: FiniteFloat | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.lower is None and self.upper is None:
            raise ValueError("give `lower`, `upper` or both")
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise ValueError("`lower` must be below `upper`")
        return self


class MixtureOptions(Plain):
    """A mixture but for its components."""

    model_config = ConfigDict(strict=True)

    mixing: str = "~ 1"
    """The formula for the weights, as the log odds of each component against the first."""

    varying: dict[str, str] | None = None
    """By parameter, the terms that differ between the components; all others are shared. Left out, all differ."""

    group: str | None = None
    """A column. All the rows of a group come from one component, and the weights are of groups."""

    starts: int | None = Field(default=None, ge=1, le=200)
    """In how many ways the rows are first divided between the components. Left out: from 10 to 30."""


class MixtureSpec(MixtureOptions):
    components: int = Field(ge=1, le=MOST_COMPONENTS)
    families: list[str] | None = Field(default=None, max_length=MOST_COMPONENTS)
    """One for each component, in any order. Each takes the formulas, links and fixed values of its own parameters."""

    @model_validator(mode="before")
    @classmethod
    def _counted(cls, given: Any) -> Any:
        named = isinstance(given, dict) and isinstance(given.get("families"), list)
        return {"components": len(given["families"])} | given if named else given

    @model_validator(mode="after")
    def _one_each(self) -> Self:
        if self.families is not None and len(self.families) != self.components:
            raise ValueError(f"give {self.components} `families`, one for each component")
        return self


class Options(Plain):
    """A model but for its family and its mixture."""

    formulas: dict[str, str]
    """By parameter. The formula for `mu` names the response; a parameter that is left out is `~ 1`."""

    links: dict[str, str] = Field(default_factory=dict)
    """By parameter, a link other than the family's default."""

    fixed: dict[str, FiniteFloat] = Field(default_factory=dict)
    """By parameter, a value to hold it at."""

    weights: str | None = None
    """A column that multiplies each row's log-likelihood. Rows of weight 0 are left out."""

    where: dict[str, str] = Field(default_factory=dict, max_length=10)
    """By column, the value that a row must have to be used. The model then refuses to score a row with another."""

    trials: str | None = None
    """For a binomial family, the column with the number of trials. Left out, each row has one."""

    censoring: Censoring | None = None
    truncation: Truncation | None = None

    response_range: list[FiniteFloat] | None = Field(default=None, min_length=2, max_length=2)
    """The lowest and highest possible score, to fit a family on the unit interval to."""

    squeeze: float | None = Field(default=None, gt=0, lt=0.5)
    """Responses at the two ends of the unit interval, or of `response_range`, move this share of it inwards."""

    resolution: FiniteFloat | None = Field(default=None, gt=0)
    """The step to which the response was rounded. Each row then counts as the interval that rounds to it."""

    estimator: Estimator | None = None
    """Left out, maximum penalised likelihood."""

    seed: int = Field(default=0, ge=0, lt=2**53)
    """For whatever is random. The same request always gives the same answer."""


class Specification(Options):
    mixture: MixtureSpec | None = None


def _first_family(given: dict[str, Any]) -> Any:
    return next(iter((given.get("mixture") and given["mixture"].families) or ()), None)


class ModelSpec(Specification):
    family: str = Field(default_factory=_first_family, validate_default=True)
    """A family's name, such as `NO` or `BCTo`. It may be left out if `mixture` has `families`."""

    @field_validator("family", mode="before")
    @classmethod
    def _given(cls, family: object) -> object:
        if family is None:
            raise PydanticKnownError("missing")
        return family

    @model_validator(mode="after")
    def _among_the_components(self) -> Self:
        if self.mixture and self.mixture.families and self.family not in self.mixture.families:
            raise ValueError("`family` must be one of the mixture's `families`, or be left out")
        return self

    @property
    def families(self) -> list[str]:
        """One for each component."""
        return (self.mixture.families or [self.family] * self.mixture.components) if self.mixture else [self.family]
