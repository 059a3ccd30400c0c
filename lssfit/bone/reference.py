"""What is asked of a peak-BMD analysis, and the reference that it stores. That holds no rows."""

from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from lssfit.errors import Notice, Plain

Method = Literal["young_adult", "polynomial", "smooth", "gumbel"]
Ends = Annotated[list[float], Field(min_length=2, max_length=2)]
MOST_BY = 5


class PeakSpec(Plain):
    column: str
    """The densities, in any one unit."""

    age: str | None = None
    by: list[str] = Field(default_factory=list, max_length=MOST_BY)
    """Columns such as sex and site. Each combination of their values gets its own estimates."""

    reference: Method | None = None
    """What T-scores are taken against. Left out: `polynomial` if `age` is given, and otherwise `young_adult`."""

    age_range: list[FiniteFloat] | None = Field(default=None, min_length=2, max_length=2)
    """For `young_adult`: the youngest and the oldest to include."""

    level: float = Field(default=0.95, gt=0, lt=1)
    """Of every interval."""

    resamples: int | None = Field(default=None, ge=2, le=10**9)
    """Bootstrap samples whose maxima the Gumbel is fitted to. Left out, their exact distribution."""

    maxima: bool = False
    """The column already holds maxima."""

    estimator: Literal["moments", "likelihood"] = "moments"
    as_published: bool = False
    """Take the Gumbel's scale from the variance, as the paper does, and not from the sd."""

    seed: int = Field(default=0, ge=0, lt=2**53)

    @property
    def method(self) -> Method:
        return self.reference or ("young_adult" if self.age is None else "polynomial")

    @property
    def columns(self) -> list[str]:
        return [self.column, *([] if self.age is None else [self.age]), *self.by]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        faults = {
            "`column`, `age` and `by` must all be different columns": len(set(self.columns)) < len(self.columns),
            f"the `{self.method}` reference needs `age`": self.method in ("polynomial", "smooth") and self.age is None,
            '`age_range` needs `age`, and "reference": "young_adult"': self.age_range
            and (self.age is None or self.method != "young_adult"),
            "`age_range` must be the youngest age, and then the oldest": self.age_range
            and self.age_range[0] > self.age_range[1],
            "`maxima` are not resampled, so leave out `resamples`": self.maxima and self.resamples,
            "`as_published` is for the `moments` estimator": self.as_published and self.estimator != "moments",
        }
        if fault := next((text for text, found in faults.items() if found), None):
            raise ValueError(fault)
        return self


class Gumbel(Plain):
    """Of the sample's maximum. `lower` and `upper` hold the central `level` of it."""

    location: float
    scale: float = Field(ge=0)
    mean: float
    sd: float
    lower: float
    upper: float


class PeakIntervals(Plain):
    mean: Ends
    sd: Ends
    peak_age: Ends | None = None


class Curve(Plain):
    age: list[float]
    mean: list[float]
    sd: list[float]


class Peak(Plain):
    """T = (density − mean) / sd."""

    method: Method
    mean: float = Field(gt=0)
    sd: float = Field(gt=0)
    peak_age: float | None = None
    degree: int | None = None
    """Of the polynomial."""

    intervals: PeakIntervals | None = None


class Classes(Plain):
    """The shares of the reference's own sample."""

    normal: float
    osteopenia: float
    osteoporosis: float


class Group(Plain):
    by: dict[str, str]
    n: int
    gumbel: Gumbel
    reference: Peak
    classes: Classes
    curve: Curve | None = None
    """For a reference by age."""


class PeakSummary(Plain):
    spec: PeakSpec
    n: int
    n_dropped: int
    groups: list[Group] = Field(min_length=1)
    warnings: list[Notice]


class StoredReference(PeakSummary):
    format: Literal[1] = 1
    kind: Literal["peak-bmd"] = "peak-bmd"
    engine_version: str
    data_hash: str | None = None

    @model_validator(mode="after")
    def _keyed(self) -> Self:
        keys = {tuple(own.by.values()) for own in self.groups}
        if len(keys) < len(self.groups) or any(list(own.by) != self.spec.by for own in self.groups):
            raise ValueError("its groups do not match `by`")
        if any(own.curve and not len(own.curve.age) == len(own.curve.mean) == len(own.curve.sd) for own in self.groups):
            raise ValueError("the parts of a curve do not match")
        return self
