"""What a fit learns from its rows for diagnostics, and keeps. Nothing in it is a single row's response or residual."""

from pydantic import Field

from lssfit.errors import Plain


class Shape(Plain):
    """Of some normalised quantile residuals. Those of a right model are 0, 1, 0 and 3."""

    n: int = Field(gt=0)
    mean: float
    variance: float | None
    """Over n − 1."""

    skewness: float | None
    kurtosis: float | None


class Range(Shape):
    label: str
    """A level, or the ends of a range of numbers."""


class Ranges(Plain):
    covariate: str
    ranges: list[Range]


class Stretch(Plain):
    """The means of at least five neighbours among the sorted residuals, and of where a normal sample has them."""

    expected: float
    observed: float


class PseudoR2(Plain):
    cox_snell: float | None
    """1 − exp((D − D₀) / n), where D₀ is the deviance of the family with intercepts only."""

    cragg_uhler: float | None
    """Cox and Snell's over 1 − exp(−D₀ / n). Null unless D₀ is positive."""

    spearman: float | None
    """The squared rank correlation of the response and the fitted mu."""


class Coverage(Plain):
    centile: float
    below: float
    """The percentage of rows at or under their own fitted centile."""


class Extent(Plain):
    """Of a covariate. Text has no ends."""

    checksum: int
    """Of its values, to tell it from another column of the same name."""

    typical: float | str
    lowest: float | None = None
    highest: float | None = None


class Identity(Plain):
    """Says whether two likelihoods are of the same thing."""

    columns: list[str]
    """Those in which a row needed a value to be used."""

    responses: str
    """A digest of the responses and weights, in order."""

    measure: str
    """A digest of which of them count as densities, and of the intervals that the others stand for."""


class Checks(Plain):
    identity: Identity
    independent: float = Field(gt=0)
    """How many independent rows the residuals are worth."""

    positive: bool
    """Whether every response is."""

    residuals: Shape
    filliben: float | None
    outside: int
    stretches: list[Stretch]
    coverage: list[Coverage]
    by_covariate: list[Ranges]
    r2: PseudoR2
    extents: dict[str, Extent]
    """By the text of a column or an expression."""
