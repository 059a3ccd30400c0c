"""What the user asks to have fitted."""

from typing import Self

from pydantic import ConfigDict, Field, FiniteFloat, model_validator

from lssfit.errors import Plain


class Censoring(Plain):
    model_config = ConfigDict(strict=True)

    left: str | None = None
    """A column that is 1 where the true value is at most the response, and otherwise 0."""

    right: str | None = None
    """A column that is 1 where the true value is above the response, and otherwise 0."""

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


class Specification(Plain):
    """A model but for its family."""

    formulas: dict[str, str]
    """By parameter. The formula for `mu` names the response; a parameter that is left out is `~ 1`."""

    links: dict[str, str] = Field(default_factory=dict)
    """By parameter, a link other than the family's default."""

    fixed: dict[str, FiniteFloat] = Field(default_factory=dict)
    """By parameter, a value to hold it at."""

    weights: str | None = None
    """A column that multiplies each row's log-likelihood. Rows of weight 0 are left out."""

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

    seed: int = Field(default=0, ge=0, lt=2**53)
    """For whatever is random. The same request always gives the same answer."""


class ModelSpec(Specification):
    family: str
    """A family's name, such as `NO` or `BCTo`."""
