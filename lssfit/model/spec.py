"""What the user asks to have fitted."""

from pydantic import Field, FiniteFloat

from lssfit.errors import Plain


class ModelSpec(Plain):
    family: str
    """A family's name, such as `NO` or `BCTo`."""

    formulas: dict[str, str]
    """By parameter. The formula for `mu` names the response; a parameter that is left out is `~ 1`."""

    links: dict[str, str] = Field(default_factory=dict)
    """By parameter, a link other than the family's default."""

    fixed: dict[str, FiniteFloat] = Field(default_factory=dict)
    """By parameter, a value to hold it at."""

    weights: str | None = None
    """A column that multiplies each row's log-likelihood. Rows of weight 0 are left out."""

    seed: int = Field(default=0, ge=0, lt=2**53)
    """For whatever is random. The same request always gives the same answer."""
